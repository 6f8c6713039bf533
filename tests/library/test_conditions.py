"""The conditions of an Arrow stream choose rows, change none, and spare the blocks that hold none."""
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import sampled
import samples
import written
from streaming import client, printed

LEAST, MOST = -(2**63), 2**63 - 1
TIMES = "name,start_ns,end_ns,duration_ns,self_ns,depth,open,clipped"


def rows(trace, table, columns, *conditions, inside=""):
    words = [word for condition in conditions for word in condition]
    return printed(client(trace, "conditions", table, columns, inside, *words))["rows"][1]


def passes(value, least, most):
    return value is not None and (fnmatchcase(value, most) if least == "=" else least <= value <= most)


def count_chosen(trace, table, columns, *conditions, inside=""):
    """Checks the rows against those of the whole table."""
    places = columns.split(",")
    expected = [
        row
        for row in rows(trace, table, columns, inside=inside)
        if all(passes(row[places.index(column)], *test) for column, *test in conditions)
    ]
    assert Counter(rows(trace, table, columns, *conditions, inside=inside)) == Counter(expected)
    return len(expected)


def frames():
    """A frame every 100 ns, with waits, under a scope that never ends. `late` outlives the scope that it began in."""
    trace = written.Trace()
    thread = trace.process().thread(block_bytes=200)
    thread.begin(0, "main").usage(0).begin(1, "setup").begin(2, "late").end(3, 1)
    for start in range(100, 30000, 100):
        thread.begin(start, "frame").mark(start, "tick").scope(start + 10, start + 50, "draw", category=start % 3)
        if start % 5000 == 0:
            thread.usage(start + 80, blocked=20)
        thread.end(start + 90)
    thread.begin(30000, "setup").end(30010)
    return trace


@pytest.mark.parametrize("columns", [TIMES, f"{TIMES},id,parent_id", f"{TIMES},cpu_ns,blocked_ns"])
@pytest.mark.parametrize(
    "conditions, count",
    [
        ([("start_ns", 20000, MOST)], 201),
        ([("start_ns", 20001, MOST)], 200),
        ([("start_ns", 20000, 20010)], 2),
        ([("end_ns", LEAST, 250)], 4),
        ([("end_ns", LEAST, 249)], 3),
        ([("start_ns", 20010, MOST), ("end_ns", 0, 20190), ("start_ns", 5, MOST)], 3),
        ([("start_ns", 20000, MOST), ("end_ns", 0, 100)], 0),
        ([("start_ns", MOST, MOST)], 0),
        ([("end_ns", LEAST, -1)], 0),
        ([("end_ns", LEAST, MOST)], 600),
        ([("name", "=", "d?a*"), ("duration_ns", 40, 40)], 299),
    ],
)
def test_rows_are_those_of_the_whole_table(columns, conditions, count):
    assert count_chosen(frames().save(), "scopes", columns, *conditions) == count


def test_depth_counts_a_scope_that_began_inside_one_that_ended_long_before():
    assert count_chosen(frames().save(), "scopes", TIMES, ("start_ns", 29000, MOST), inside="setup") == 1


def test_conditions_apply_to_any_table():
    assert count_chosen(frames().save(), "marks", "name,time_ns", ("time_ns", 20000, 20100)) == 2
    assert count_chosen(frames().save(), "summary", "name,count", ("count", 299, 299)) == 2
    trace = sampled.game().save()
    times = sorted(time for time, in rows(trace, "samples", "time_ns"))
    assert count_chosen(trace, "samples", "name,time_ns,cpu_ns", ("time_ns", times[2], times[5])) >= 4


def test_column_may_be_tested_without_being_given():
    trace = written.Trace()
    process = trace.process()
    process.category(1, "io")
    process.thread().scope(1, 2, "read", category=1).scope(3, 4, "think")
    assert rows(trace.save(), "scopes", "name", ("category", "=", "*")) == [("read",)]


def test_name_is_matched_as_the_stream_spells_it():
    trace = samples.hostile().save()
    assert count_chosen(trace, "scopes", "name", ("name", "=", "*\ufffd*")) > 0


@pytest.mark.parametrize("table, start, end", [("scopes", "start_ns", "end_ns"), ("marks", "time_ns", "time_ns")])
def test_blocks_outside_the_times_are_not_read(table, start, end):
    blocks = frames().blocks()
    middle = len(blocks) // 2
    blocks[middle] = blocks[middle][:-40] + b"\xaa" * 8 + blocks[middle][-32:]
    Path("trace.lapse").write_bytes(b"".join(blocks))
    assert rows("trace.lapse", table, "name", (start, 25000, MOST)) and rows(
        "trace.lapse", table, "name", (end, 0, 999)
    )
    with pytest.raises(AssertionError, match="get_next"):
        rows("trace.lapse", table, "name", (start, 1000, MOST))
