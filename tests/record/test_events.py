"""What a program emits is what the trace holds."""
import os
import pty
import subprocess
from pathlib import Path

import pytest
from harness import (
    LAPSE,
    counters,
    counts,
    fields,
    info,
    lapse,
    marks,
    paths,
    problems,
    program,
    record,
    rows,
    run,
    sql,
    unsanitized,
)

EVENTS = program("record_events")


@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_threads_fill_many_chunks_with_exact_counts(clock):
    trace = record(EVENTS, "threads", 60000, 3, env={"LAPSE_CLOCK": clock})
    assert counts(trace) == {"all": 1, "outer": 180000, "odd": 90000, "even": 90000}
    assert (marks(trace), counters(trace), problems(trace)) == ({"mark": 180000}, {"rounds": 180000}, {})
    assert not clock or info(trace)["processes"][0]["clock"] == "monotonic"


def test_output_variable_alone_leaves_the_trace_at_its_path():
    result = run(EVENTS, "threads", 10, 2, env={"LAPSE_OUTPUT": "plain name"})
    assert (result.stdout, result.stderr, os.listdir()) == ("", "", ["plain name"])
    assert paths("plain name") == {"all": 1, "outer": 20, "outer;odd": 10, "outer;even": 10}


def test_nothing_is_written_unless_asked_for():
    run(EVENTS, "threads", 10, 2)
    assert os.listdir() == []


def test_sites_keep_their_file_and_line():
    source = Path(__file__).parent / "programs/events.c"
    [line] = (number for number, text in enumerate(source.read_text().splitlines(), 1) if '"outer"' in text)
    assert sql(record(EVENTS, "threads", 1, 1), "SELECT file, line FROM scopes WHERE name = 'outer'") == [
        (str(source), line)
    ]


def test_times_agree_with_the_programs_own_clock():
    least_ns, most_ns = map(int, lapse("record", EVENTS, "timed").stdout.split())
    assert 0.999 * least_ns <= rows("trace.lapse")["spin"]["total_ns"] <= 1.001 * most_ns
    assert sql("trace.lapse", "SELECT name, duration_ns, track FROM scopes WHERE kind = 'interval' ORDER BY 1") == [
        ("backwards", 0, None),
        ("past", 1234, "disk"),
    ]
    assert problems("trace.lapse") == {"bad_attributes": 1}


def test_odd_names_are_harmless():
    trace = record(EVENTS, "odd_names")
    assert counts(trace) == {"": 2, "\ufffd\ufffd": 1, "\033[31mred\a\n": 1, "x" * 65536: 1, "x" * 2000: 1}
    assert problems(trace) == {"cut_texts": 1}


@pytest.mark.parametrize(
    "flags", [(), ("--view", "tree"), ("--view", "slowest"), ("--format", "csv"), ("--by", "thread")]
)
def test_terminal_gets_no_raw_control_character_and_text_fits(flags):
    record(EVENTS, "odd_names")
    leader, follower = pty.openpty()
    env = {**os.environ, "COLUMNS": "90", "NO_COLOR": "1"}
    with subprocess.Popen([LAPSE, "report", *flags], stdout=follower, stderr=subprocess.DEVNULL, env=env):
        os.close(follower)
        shown = b""
        with pytest.raises(OSError):
            while True:
                shown += os.read(leader, 65536)
    os.close(leader)
    assert b"red" in shown and b"\033" not in shown and b"\a" not in shown
    assert "csv" in flags or max(map(len, shown.decode().splitlines())) <= 90


@unsanitized
def test_names_past_the_table_travel_with_their_events():
    trace = record(EVENTS, "many_names", 40000)
    assert counts(trace) == {"late": 1, **{f"name {i}": 2 for i in range(40000)}}
    assert fields(trace, "scopes", "late") == [("late key", 7, "i32")]
    assert (counters(trace), problems(trace)) == ({"late counter": 2}, {})


def test_depth_of_100000_is_kept():
    trace = record(EVENTS, "deep", 100000)
    level = rows(trace)["level"]
    assert level["count"] == 100000 and level["total_ns"] == level["max_ns"] == level["self_ns"]
    assert problems(trace) == {}


@unsanitized
def test_scopes_past_the_limit_of_depth_are_counted_and_spoil_no_other():
    trace = record(EVENTS, "deep", (1 << 20) + 99)
    assert counts(trace) == {"level": (1 << 20) - 1, "after": 1}
    assert problems(trace) == {"dropped_events": 100}


def test_many_ranges_may_be_open_at_once():
    trace = record(EVENTS, "many_open_ranges")
    assert (counts(trace), problems(trace)) == ({"range": 150000}, {})


def test_fields_past_the_limits_are_cut_and_counted():
    trace = record(EVENTS, "large_fields")
    assert fields(trace, "scopes", "fits") == [("text", "y" * 59999, "string")]
    assert [value for _, value, _ in fields(trace, "scopes", "too many")] == list(range(1024))
    assert len(fields(trace, "scopes", "too long")) == 10
    assert problems(trace) == {"cut_texts": 2}


def test_keyed_scopes_end_in_any_order():
    trace = record(EVENTS, "keys")
    assert (counts(trace), problems(trace)) == ({"a": 1, "b": 1}, {"unmatched_ends": 1})
    assert fields(trace, "scopes", "b") == [("late", 1, "bool")]


def test_nan_and_infinity_spoil_no_total():
    assert counters(record(EVENTS, "wild_counters")) == {"sum": 1.5}


def test_window_in_the_middle_agrees_with_the_whole():
    trace = record(EVENTS, "threads", 50000, 2)
    [(start, end)] = sql(
        trace, "SELECT (2 * start_ns + end_ns) / 3, (start_ns + 2 * end_ns) / 3 FROM scopes WHERE name = 'all'"
    )
    window = ("--from", f"{start}ns", "--to", f"{end}ns")
    [(inside, before_end)] = sql(
        trace,
        f"""SELECT (SELECT count(*) FROM marks WHERE time_ns >= {start} AND time_ns < {end}),
                                                   (SELECT count(*) FROM counters WHERE time_ns < {end})""",
    )
    assert marks(trace, *window).get("mark", 0) == inside
    assert counters(trace, *window).get("rounds", 0) == before_end
    assert [(row["total_ns"], row["clipped"]) for row in rows(trace, *window, "--name", "all").values()] == [
        (end - start, 1)
    ]
