"""Each view and filter, on a trace whose every time is known."""
import csv
import io
import subprocess

import pytest
import samples
import written
from harness import LAPSE, counters, counts, info, lapse, marks, problems, report, rows, run


@pytest.fixture
def shop():
    return samples.shop().save()


def pick(found, *keys):
    return [tuple(row[key] for key in keys) for row in found]


def test_summary(shop):
    assert {name: (row["count"], row["open"], row["total_ns"], row["self_ns"]) for name, row in rows(shop).items()} == {
        "frame": (1, 0, 2000, 900),
        "db/query": (2, 0, 1100, 950),
        "parse": (2, 0, 150, 150),
        "request": (1, 0, 1000, 1000),
        "pool/job": (2, 0, 400, 400),
        "a": (1, 0, 200, 100),
        "net/b": (1, 0, 200, 200),
        "copy": (1, 0, 200, 200),
        "stuck": (0, 1, 0, 0),
    }
    assert problems(shop) == {"open_scopes": 1} and "never ended" in lapse("report").stderr


def test_text_has_units_and_csv_has_plain_numbers(shop):
    assert lapse("report").stdout.splitlines()[1].split()[:5] == ["frame", "1", "0", "2.00", "µs"]
    assert "\033" not in lapse("report").stdout
    [row] = csv.DictReader(io.StringIO(lapse("report", "--format", "csv", "--top", 1).stdout))
    assert (row["name"], row["total_ns"]) == ("frame", "2000")


@pytest.mark.parametrize(
    "flags,expected",
    [
        (("--name", "pa*"), {"parse": 2}),
        (("--name", "db/query", "--name", "a"), {"db/query": 2, "a": 1}),
        (("--domain", "pool"), {"pool/job": 2}),
        (("--domain", "default", "--name", "?"), {"a": 1}),
        (("--category", "reads"), {"db/query": 1}),
        (("--thread", "worker"), {"pool/job": 1, "stuck": 0}),
        (("--process", "100", "--name", "copy"), {"copy": 1}),
        (("--inside", "query"), {"db/query": 2, "parse": 2}),
        (("--from", "250ns", "--to", "0.32us"), {"frame": 1, "db/query": 1, "parse": 2}),
        (("--sort", "self", "--top", "2"), {"request": 1, "db/query": 2}),
    ],
)
def test_filters(shop, flags, expected):
    assert counts(shop, *flags) == expected


def test_window_clips_and_flags(shop):
    parse = rows(shop, "--from", "250ns", "--to", "320ns")["parse"]
    assert (parse["sum_ns"], parse["clipped"]) == (70, 2)


@pytest.mark.parametrize(
    "flags,words",
    [
        (("--name", "qeury"), "Did you mean 'query'"),
        (("--domain", "bd"), "'db'"),
        (("--thread", "wroker"), "'worker'"),
        (("--from", "1s"), "after the end"),
    ],
)
def test_filter_that_matches_nothing_says_so(shop, flags, words):
    assert words in lapse("report", *flags).stderr


@pytest.mark.parametrize(
    "key,expected",
    [
        ("table", ["users", "orders"]),
        ("rows", [3, 7]),
        ("site", ["db.c:5", "db.c:9"]),
        ("category", ["reads", None]),
        ("color", ["#ff6347", None]),
    ],
)
def test_grouping(shop, key, expected):
    assert pick(report(shop, "--name", "query", "--group-by", key)["scopes"], "group", "total_ns") == list(
        zip(expected, (900, 200))
    )


def test_slowest_shows_what_a_filter_hides_around_and_inside_it(shop):
    first, second = report(shop, "--view", "slowest", "--name", "query")["slowest"]
    assert pick(
        [first], "duration_ns", "start_ns", "thread", "path", "fields", "file", "line", "category", "color"
    ) == [(900, 100, "main", ["frame"], {"table": "users", "rows": 3}, "db.c", 5, "reads", "#ff6347")]
    assert pick(first["children"], "name", "count", "total_ns") == [("parse", 2, 150)]
    assert second["fields"] == {"table": "orders", "rows": 7}
    assert "parse 150 ns (2 calls)" in lapse("report", "--view", "slowest").stdout


def test_histogram_holds_each_call_in_its_bin():
    trace, lengths = written.Trace(), [int(1.07**power) for power in range(300)]
    thread = trace.process().thread()
    for length in lengths:
        thread.scope(thread.now, thread.now + length, "call")
    bins = report(trace.save(), "--histogram", "call")["histogram"]
    assert [each["count"] for each in bins] == [
        sum(each["low_ns"] <= length <= each["high_ns"] for length in lengths) for each in bins
    ]
    assert sum(each["count"] for each in bins) == 300 and "█" in lapse("report", "--histogram", "call").stdout


def test_marks_counters_locks_spans_and_stacks(shop):
    assert (marks(shop), counters(shop)) == ({"tick": 2}, {"items": 5, "level": 9})
    assert pick(
        report(shop, "--view", "locks")["locks"],
        "name",
        "acquisitions",
        "failures",
        "wait_ns",
        "wait_max_ns",
        "hold_ns",
    ) == [("cart", 1, 1, 150, 100, 400)]
    assert pick(
        report(shop, "--view", "spans")["spans"], "name", "count", "turns", "lifetime_ns", "busy_ns", "idle_ns"
    ) == [("job", 1, 2, 1000, 400, 600)]
    assert pick(report(shop, "--view", "stacks")["stacks"], "thread", "name", "open_ns") == [("worker", "stuck", 2000)]
    assert pick(report(shop, "--view", "stacks", "--to", "250ns")["stacks"], "name", "depth") == [
        ("frame", 0),
        ("query", 1),
        ("parse", 2),
    ]
    assert pick(report(shop, "--view", "locks", "--from", "3300ns")["locks"], "clipped", "hold_ns") == [(1, 200)]
    assert pick(report(shop, "--view", "stacks", "--to", "3220ns")["stacks"], "kind", "name", "open_ns") == [
        ("lock hold", "cart", 120),
        ("lock wait", "cart", 20),
    ]


def test_info(shop):
    found = info(shop)
    assert (found["command"], found["duration_ns"], found["stalls"]["max_ns"]) == ("shop --open", 6000, 40)
    assert [found["stalls"][key] for key in ("median_ns", "p99_ns", "p999_ns")] == [40] * 3
    assert pick(found["resources"], "name", "type", "id") == [("cart mutex", "pthread mutex", "0xabc")]


def test_instant_that_ties_with_another_copys_scope_is_inside_it():
    for scopes_first in False, True:
        trace = written.Trace()
        threads = [trace.process(pid=7, key=1).thread() for _ in range(2)]
        instants, scopes = reversed(threads) if scopes_first else threads
        scopes.scope(10, 20, "pushed").scope(30, 30, "pushed")
        instants.mark(10, "in").mark(20, "in").mark(25, "out").mark(30, "in")
        assert marks(trace.save(), "--inside", "pushed") == {"in": 3}


def test_by_thread(shop):
    assert pick(
        [rows(shop, "--by", "thread")["pool/job"]], "members", "min_ns", "mean_ns", "max_ns", "slowest_tid"
    ) == [(2, 100, 200, 300, 101)]


def test_tree_options(shop):
    def names(*flags):
        return pick(report(shop, "--view", "tree", "--inside", "frame", *flags)["tree"], "name", "depth", "total_ns")

    assert names() == [("frame", 1, 2000), ("query", 2, 1100), ("parse", 3, 150)]
    assert names("--depth", 2) == names("--min-percent", 10) == names()[:2]
    assert names("--iterations", 2)[0] == ("frame", 1, 1000)
    assert [name for name, _, _ in names("--bottom-up")] == ["query", "frame", "frame", "parse", "query", "frame"]
    assert "items" in lapse("report", "--view", "tree", "--counter", "items").stdout.splitlines()[0]


def test_overhead_is_subtracted_for_each_call_and_never_below_zero():
    trace = written.Trace()
    thread = trace.process(overhead=(10, 30)).thread().begin(0, "outer")
    for start in range(100, 1100, 100):
        thread.scope(start, start + 50, "inner")
    thread.end(2000).scope(3000, 3004, "tiny")
    assert {
        name: (row["total_ns"], row["self_ns"]) for name, row in rows(trace.save(), "--subtract-overhead").items()
    } == {"outer": (2000 - 10 - 10 * 30, 1500 - 10 - 10 * 20), "inner": (400, 400), "tiny": (0, 0)}


def test_delta_belongs_to_its_own_scope_and_a_value_reaches_the_parents():
    trace = written.Trace()
    process = trace.process()
    first, second = process.thread(), process.thread()
    first.begin(0, "outer").add(10, "sum", 1).begin(10, "inner", domain="db").set(20, "level", 7).end(30).end(40)
    second.set(50, "order", 100)
    first.add(45, "order", 5).add(60, "order", 1)
    found = {counter["name"]: counter for counter in report(trace.save(), "--view", "counters")["counters"]}
    assert pick(found["sum"]["scopes"], "path", "self", "total") == [(["outer"], 1, 1)]
    assert pick(found["level"]["scopes"], "path", "total") == [(["outer"], 7), (["outer", "inner"], 7)]
    assert found["level"]["scopes"][1]["path_domains"] == ["", "db"]
    assert pick([found["order"]], "last", "min", "max") == [(101, 5, 101)]


@pytest.mark.parametrize(
    "flags,words",
    [
        (("--view", "marks", "--depth", "2"), "--view tree"),
        (("--sort", "size"), "Choose from"),
        (("--top", "0"), "--top"),
        (("--from", "2s", "--to", "1s"), "empty"),
    ],
)
def test_wrong_flags_are_explained(shop, flags, words):
    assert words in lapse("report", *flags, status=2).stderr


def test_trace_may_come_through_a_pipe(shop):
    assert run("sh", "-c", f"cat trace.lapse | {LAPSE} report -").stdout == lapse("report").stdout


@pytest.mark.parametrize("command", [("report",), ("export", "--format", "chrome"), ("sql", "SELECT * FROM scopes")])
def test_closed_pipe_ends_a_command_quietly(command):
    trace = written.Trace()
    thread = trace.process().thread()
    for number in range(3000):
        thread.scope(number, number + 1, f"name {number}")
    trace.save()
    with subprocess.Popen([LAPSE, *command], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert process.stderr.read() == b""


def test_tree_shows_ranges_where_they_began_and_apart_from_scopes():
    trace = written.Trace()
    thread = trace.process().thread()
    thread.begin(0, "frame").range_start(20, "upload", 1).scope(30, 40, "upload").range_start(50, "lost", 2)
    thread.interval(60, "kernel", 55, 58, track="GPU").end(100).range_end(320, 1)
    keys = "name", "parent", "range", "total_ns", "self_ns", "open", "percent"
    assert pick(report(trace.save(), "--view", "tree", "--ranges")["tree"], *keys) == [
        ("frame", None, False, 100, 90, 0, 100),
        ("upload", 0, True, 300, 300, 0, 300),
        ("upload", 0, False, 10, 10, 0, 10),
        ("kernel", 0, True, 3, 3, 0, 3),
        ("lost", 0, True, 0, 0, 1, 0),
    ]
    assert "upload (range)" in lapse("report", "--view", "tree").stdout
    assert lapse("report", "--format", "usd").stdout.count("upload") == 1
    assert pick(report("trace.lapse", "--view", "tree")["tree"], "range") == [(False,), (False,)]
    lapse("export", "-o", "trace.json")
    assert ("upload", 0, True) in pick(report("trace.json", "--view", "tree")["tree"], "name", "parent", "range")
    assert pick(report("trace.lapse", "--view", "tree", "--ranges", "--name", "kernel")["tree"], "percent") == [(100,)]
    inverted = report("trace.lapse", "--view", "tree", "--ranges", "--bottom-up", "--depth", 1)["tree"]
    assert pick(inverted[:3], "name", "range", "percent") == [
        ("upload", True, 300),
        ("frame", False, 90),
        ("upload", False, 10),
    ]


def test_name_with_no_ended_call_shows_people_no_mean(shop):
    [row] = [line for line in lapse("report", shop).stdout.splitlines() if line.startswith("stuck")]
    assert row.split() == ["stuck", "0", "1", "0", "ns", "0.0%", "0", "ns", "0.0%"]


def test_stacks_say_when_the_window_shortens_a_hang():
    trace = written.Trace()
    trace.process(finished=False).thread().mark(0, "first").begin(100, "hang").mark(1000, "seen")
    for flags in (), ("--to", "500ns"), ("--from", "50ns"):
        assert "open for longer" not in lapse("report", trace.save(), "--view", "stacks", *flags).stdout
    for flags in ("--from", "500ns"), ("--last", "200ns"):
        assert "open for longer" in lapse("report", "--view", "stacks", *flags).stdout


def test_stacks_doubt_no_end_for_a_pause():
    trace = written.Trace()
    thread = trace.process(finished=False).declare(70, "SWITCH", "uuu", "which number age").thread()
    thread.declared(100, 70, 0, 1, 0).declared(900, 70, 0, 2, 0).begin(950, "hang").mark(1000, "seen")
    thread.flags |= 64
    assert "so more may have been open.\n" in lapse("report", trace.save(), "--view", "stacks").stdout
