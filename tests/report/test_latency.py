"""Spans' lives and lock waits beside the calls, shares of the wall time, and durations over the run."""
import csv
import io

import pytest
import written
from harness import lapse, report, rows

MS = 1_000_000


@pytest.fixture
def server():
    """Request n lives for n ms in two turns of 10 us, and then waits n us for a lock. The run takes 1 s."""
    trace = written.Trace()
    thread = trace.process().thread()
    for n, start in enumerate(range(0, 1000 * MS, 50 * MS), 1):
        thread.span_new(start, "request", n, fields={"odd": n % 2}).span_enter(start, "request", n).end(start + 10_000)
        thread.span_enter(start + n * MS - 10_000, "request", n).end(start + n * MS).span_close(thread.now, n)
        thread.lock(thread.now, "cart", "acquire").lock(thread.now + n * 1000, "cart", "success")
        thread.lock(thread.now + MS, "cart", "releasing").scope(start + 25 * MS, start + 50 * MS, "sweep")
    return trace.save()


def pick(found, *keys):
    return [tuple(row[key] for key in keys) for row in found]


def test_summary_has_lives_and_waits_beside_the_turns(server):
    found = report(server)
    assert pick(found["scopes"], "name", "count", "p99_ns") == [("sweep", 20, 25 * MS), ("request", 40, 10_000)]
    assert pick(found["span_lives"], "name", "count", "median_ns", "p99_ns", "self_ns") == [
        ("request", 20, 10 * MS, 20 * MS, 400_000)
    ]
    assert pick(found["lock_waits"], "name", "count", "total_ns", "max_ns") == [("cart", 20, 210_000, 20_000)]
    calls, lives, waits = (part.splitlines() for part in lapse("report").stdout.split("\n\n"))
    assert calls[2].split()[:3] == ["request", "turns", "40"]
    assert lives[0].startswith("Span life") and lives[1].endswith("20.0 ms") and "latency is its life" in lives[2]
    assert waits[0].startswith("Lock wait") and waits[1].startswith("cart")
    assert pick(csv.DictReader(io.StringIO(lapse("report", "--format", "csv").stdout)), "name") == [
        ("sweep",),
        ("request",),
    ]


def test_lives_follow_groups_sorting_and_filters(server):
    lives = report(server, "--group-by", "odd", "--sort", "max")["span_lives"]
    assert pick(lives, "group", "count", "max_ns") == [(0, 10, 20 * MS), (1, 10, 19 * MS)]
    assert report(server, "--name", "cart")["span_lives"] == []
    assert pick(report(server, "--to", "51ms")["span_lives"], "count", "clipped", "total_ns") == [(2, 1, 2 * MS)]


def test_a_span_that_is_never_idle_is_shown_once():
    trace = written.Trace()
    trace.process().thread().span_new(0, "query", 1).span_enter(0, "query", 1).end(900).span_close(900, 1)
    assert len(lapse("report", trace.save()).stdout.splitlines()) == 2
    for flags in ("--view", "slowest"), ("--view", "history"), ("--histogram", "query"):
        assert lapse("report", *flags).stdout.count("query") == 1


def test_slowest_ranks_lives_and_waits_apart(server):
    found = report(server, "--view", "slowest", "--top", "2")
    assert pick(found["slowest"], "name") == [("sweep",)] * 2
    assert pick(found["span_lives"], "kind", "duration_ns", "start_ns", "self_ns", "fields") == [
        ("span life", 20 * MS, 950 * MS, 20_000, {"odd": 0}),
        ("span life", 19 * MS, 900 * MS, 20_000, {"odd": 1}),
    ]
    assert pick(found["lock_waits"], "name", "duration_ns") == [("cart", 20_000), ("cart", 19_000)]
    text = lapse("report", "--view", "slowest", "--name", "request").stdout
    assert "1. 10.0 µs  request (one turn)" in text and "1. 20.0 ms  request (span life)" in text


def test_histogram_draws_lives_and_waits(server):
    found = report(server, "--histogram", "*r*")
    assert [sum(row["count"] for row in found[key]) for key in ("histogram", "span_lives", "lock_waits")] == [
        40,
        20,
        20,
    ]
    assert [line for line in lapse("report", "--histogram", "*r*").stdout.splitlines() if ":" in line] == [
        "request: 40 turns, median 10.0 µs, p99 10.0 µs",
        "request: 20 span lives, median 10.0 ms, p99 20.0 ms",
        "cart: 20 lock waits, median 10.0 µs, p99 20.0 µs",
    ]


def test_share_of_the_wall_time_follows_the_window(server):
    assert rows(server)["sweep"]["wall_percent"] == 50
    assert rows(server, "--name", "sweep", "--from", "10ms", "--to", "30ms")["sweep"]["wall_percent"] == 25
    assert rows(server, "--from", "980ms", "--to", "5s")["sweep"]["wall_percent"] == 100
    assert lapse("report").stdout.splitlines()[1].split()[:5] == ["sweep", "20", "500", "ms", "50.0%"]


def test_a_ring_has_a_share_of_the_wall_time_only_in_what_it_kept():
    trace = written.Trace()
    thread = trace.process(ring=1 << 20).thread().scope(0, 1000, "work").new_block(lost=True)
    thread.scope(1500, 2000, "work")
    assert rows(trace.save())["work"]["wall_percent"] is None
    assert rows("trace.lapse", "--from", "1us")["work"]["wall_percent"] == 50


@pytest.mark.parametrize("flags", [("--histogram",), ("--view", "history", "--name")])
def test_name_with_no_durations_to_draw_says_so(flags):
    trace = written.Trace()
    trace.process().thread().scope(0, 10, "work").flow_start(10, "job", 1).flow_end(20, 1).begin(30, "hang")
    for name in "job", "hang", "work":
        assert ("Nothing to draw" in lapse("report", trace.save(), *flags, name).stdout) == (name != "work")
    assert "Nothing to draw" not in lapse("report", "--format", "csv", *flags, "job").stdout


def test_history_shows_when_calls_were_slow():
    trace = written.Trace()
    thread = trace.process().thread()
    for call in range(200):
        if call // 10 != 15:
            thread.scope(call * 1000, call * 1000 + (900 if call == 33 else 400 if call >= 100 else 100), "work")
    slices = report(trace.save(), "--view", "history")["history"]
    assert [row["median_ns"] for row in slices] == [100] * 10 + [400] * 5 + [None] + [400] * 4
    assert [row["count"] for row in slices] == [10] * 15 + [0] + [10] * 4
    assert slices[3]["max_ns"] == 900 and slices[3]["from_ns"] <= 33_000 < slices[3]["to_ns"] == slices[4]["from_ns"]
    bars = [line.count("█") for line in lapse("report", "--view", "history").stdout.splitlines()[2:]]
    assert bars == [10] * 10 + [40] * 5 + [0] + [40] * 4


def test_history_draws_the_greatest_totals_first_and_says_what_it_left_out(server):
    def charts(*flags):
        return list(dict.fromkeys(pick(report(server, "--view", "history", *flags)["history"], "name", "kind")))

    assert charts() == [("sweep", "calls"), ("request", "span lives"), ("request", "turns")]
    assert charts("--name", "cart") == [("cart", "lock waits")]
    assert charts("--top", "1") == charts()[:1] and charts("--name", "nothing") == []
    assert "1 more" in lapse("report", "--view", "history").stdout


def test_share_of_the_wall_time_leaves_out_a_pause_of_every_process():
    def paused(trace):
        thread = trace.process().declare(70, "SWITCH", "uuu", "which number age").thread().begin(0, "main")
        thread.scope(0, 100, "work").declared(100, 70, 0, 1, 0).declared(900, 70, 0, 2, 0).end(1000)
        thread.flags |= 64
        return trace

    def shares(trace, *flags):
        return {name: row["wall_percent"] for name, row in rows(trace.save(), *flags).items()}

    assert shares(paused(written.Trace())) == {"work": 50, "main": None}
    assert shares(paused(written.Trace()), "--to", "500ns")["work"] == 100
    trace = paused(written.Trace())
    trace.process(pid=7).thread().scope(0, 1000, "other")
    assert shares(trace) == {"work": 10, "main": 100, "other": 100}


@pytest.mark.parametrize("flags", [(), ("--group-by", "site")])
def test_range_across_a_pause_has_no_share_of_the_wall_time(flags):
    trace = written.Trace()
    thread = trace.process().declare(70, "SWITCH", "uuu", "which number age").thread()
    thread.range_start(0, "across", 1).range_start(0, "before", 2).range_end(100, 2)
    thread.declared(100, 70, 0, 1, 0).declared(900, 70, 0, 2, 0).range_end(1000, 1)
    thread.flags |= 64
    found = {name: (row["wall_percent"], row["clipped"]) for name, row in rows(trace.save(), *flags).items()}
    assert found == {"before": (50, 0), "across": (None, 0)}
