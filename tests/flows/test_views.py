"""Flows in the tool: pairing, the view, SQL, the exports, and Chrome's two spellings."""
import csv
import json
from pathlib import Path

import pytest
import written
from harness import counts, info, lapse, perfetto, problems, program, qualified, report, run, sql, unsanitized

ARROWS = """SELECT a.name, b.name FROM flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in
            ORDER BY 1, 2"""
FLOW_ERRORS = "SELECT name FROM stats WHERE value > 0 AND (name LIKE 'flow%' OR severity IN ('error', 'data_loss'))"
POINTS = """SELECT p.name, p.kind, time_ns, s.name AS scope FROM flow_points p LEFT JOIN scopes s ON s.id = scope_id
            ORDER BY time_ns, p.name, p.kind"""


def flows(trace, *flags):
    """(count, open, mean) by name, and the problems. The summary, which pairs in another way, must agree on those."""
    found = report(trace, "--view", "flows", *flags)
    assert found["problems"]["unknown_flows"] == report(trace, *flags)["problems"]["unknown_flows"]
    rows = {qualified(row): (row["count"], row["open"], row["mean_ns"]) for row in found["flows"]}
    return rows, {key: count for key, count in found["problems"].items() if count}


def service(server_first=False):
    """A request that visits a server and comes back, a job that ends there, and a flow that never ends."""
    trace = written.Trace()
    first, second = trace.process(pid=10), trace.process(pid=20)
    client, server = (second, first) if server_first else (first, second)
    client.category(1, "rpc", domain="net")
    main, reader = client.thread(name="sender"), client.thread(name="reader")
    main.begin(0, "send").flow_start(10, "request", 1, domain="net", category=1, fields={"size": 3}).end(20)
    main.flow_start(30, "job", 3).flow_start(40, "job", 5)
    reader.begin(300, "receive").flow_end(310, 1).end(320).mark(1000, "done")
    server.thread(name="worker").begin(100, "serve").flow_step(110, 1).end(200).flow_end(230, 3)
    return trace.save()


SERVICE = {"net/request": (1, 0, 300), "job": (1, 1, 200)}


@pytest.mark.parametrize("server_first", [False, True])
def test_points_pair_across_threads_and_processes_in_any_order(server_first):
    trace = service(server_first)
    assert flows(trace) == (SERVICE, {})
    assert sql(trace, POINTS) == [
        ("request", "start", 10, "send"),
        ("job", "start", 30, None),
        ("job", "start", 40, None),
        ("request", "step", 110, "serve"),
        ("job", "end", 230, None),
        ("request", "end", 310, "receive"),
    ]
    assert sql(
        trace,
        "SELECT flow_id, duration_ns, open, threads.name FROM flows LEFT JOIN threads ON end_thread_id = threads.id "
        "ORDER BY 1",
    ) == [(1, 300, 0, "reader"), (3, 200, 0, "worker"), (5, None, 1, None)]
    assert info(trace)["events"]["flows"] == 3


def test_view_gives_latencies_and_a_trace_of_only_flows_is_not_empty():
    trace = written.Trace()
    main = trace.process().thread()
    for n in range(1, 101):
        main.flow_start(1000 * n, "job", n, fields={"odd": n % 2}).flow_end(1001 * n, n)
    [row] = report(trace.save(), "--view", "flows")["flows"]
    assert [row[key] for key in ("count", "mean_ns", "median_ns", "p99_ns", "max_ns")] == [100, 50.5, 50, 99, 100]
    grouped = report("trace.lapse", "--view", "flows", "--group-by", "odd")["flows"]
    assert [(row["group"], row["count"], row["mean_ns"]) for row in grouped] == [(0, 50, 51), (1, 50, 50)]
    assert lapse("report").stderr == ""
    assert lapse("report", "--view", "flows").stdout.split()[:8] == "Flow Count Mean Median P99 Max job 100".split()
    assert "--by does not go with --view flows" in lapse("report", "--view", "flows", "--by", "thread", status=2).stderr


@pytest.mark.parametrize("server_first", [False, True])
@pytest.mark.parametrize(
    "flags, expected",
    [
        ("--name job", {"job": (1, 1, 200)}),
        ("--domain net", {"net/request": (1, 0, 300)}),
        ("--category rpc", {"net/request": (1, 0, 300)}),
        ("--inside send", {"net/request": (1, 0, 300)}),
        ("--thread sender", SERVICE),
        ("--thread worker", {}),
        ("--from 210ns", {"net/request": (1, 0, 100), "job": (1, 1, 20)}),
        ("--from 240ns --to 250ns", {"net/request": (1, 0, 10), "job": (1, 0, 10)}),
        ("--to 20ns", {"net/request": (1, 0, 10)}),
    ],
)
def test_filters_choose_by_the_start_and_exports_keep_what_passes(flags, expected, server_first):
    trace = service(server_first)
    assert flows(trace, *flags.split()) == (expected, {})
    assert sql(trace, "SELECT count(*) FROM flows", *flags.split()) == [(sum(a + b for a, b, _ in expected.values()),)]
    for path in "cut.lapse", "cut.json":
        lapse("export", trace, "-o", path, *flags.split())
        assert flows(path) == (expected, {})


def test_window_that_skips_a_start_does_not_make_its_end_unknown():
    trace = written.Trace()
    main = trace.process().thread()
    main.flow_start(0, "job", 1).mark(5, "tick").new_block().mark(500, "tick").new_block().flow_end(1000, 1)
    assert flows(trace.save(), "--from", "900ns") == ({"job": (1, 0, 100)}, {})
    assert sql("trace.lapse", "SELECT name, kind FROM flow_points", "--from", "900ns") == [("job", "end")]


def test_window_exports_a_flow_from_a_thread_that_it_would_not_have_read():
    trace = written.Trace()
    main = trace.process().thread().flow_start(0, "job", 1, inline=True).exit(5).succeed(10, 7).new_block()
    main.mark(500, "tick").new_block().flow_end(1000, 1)
    lapse("export", trace.save(), "--from", "900ns", "-o", "cut.json")
    assert flows("cut.json") == ({"job": (1, 0, 100)}, {})


def test_unknown_and_twice_ended_ids_are_counted():
    trace = written.Trace()
    trace.process().thread().flow_start(0, "a", 1).flow_end(10, 1).flow_end(20, 1).flow_step(30, 1).flow_start(
        40, "b", 3
    ).flow_end(90, 3)
    trace.process().thread().flow_end(50, 3).flow_step(60, 7).flow_end(70, 7)
    assert flows(trace.save()) == ({"a": (1, 0, 10), "b": (1, 0, 10)}, {"unknown_flows": 5})


def test_ring_makes_no_flow_unknown_or_open():
    trace = written.Trace()
    process = trace.process(ring=1 << 20)
    quiet, busy = process.thread(), process.thread()
    quiet.flow_start(0, "end overwritten", 1).flow_end(300, 3).flow_start(400, "hung", 5)
    busy.flow_end(10, 1).flow_start(20, "start overwritten", 3).mark(100, "tick").new_block(lost=True).mark(500, "tick")
    assert flows(trace.save()) == ({"hung": (0, 1, 0)}, {"overwritten_events": 3})


@unsanitized
@pytest.mark.parametrize("path", ["trace.json", "trace.pftrace"])
def test_perfetto_draws_an_arrow_between_each_two_points(path):
    lapse("export", service(server_first=True), "-o", path)
    assert perfetto(path, ARROWS) == [["job", "job"], ["send", "serve"], ["serve", "receive"]]
    assert perfetto(path, FLOW_ERRORS) == []


def test_chrome_export_reads_back_and_csv_has_flows_and_points():
    lapse("export", service(), "-o", "trace.json")
    assert flows("trace.json") == (SERVICE, {}) and counts("trace.json") == counts("trace.lapse")
    assert sql("trace.json", POINTS) == sql("trace.lapse", POINTS)
    rows = csv.DictReader(lapse("export", "--format", "csv", "--name", "request").stdout.splitlines())
    assert sorted((row["kind"], row["duration_ns"], row["value"]) for row in rows) == [
        ("flow", "300", "0x1"),
        ("flow end", "", "0x1"),
        ("flow start", "", "0x1"),
        ("flow step", "", "0x1"),
    ]


def test_library_visits_flows_and_their_points():
    assert sorted(run(program("library_client"), "visit_flows", service()).stdout.splitlines()) == [
        "end 1 request 310 310",
        "end 3 job 230 230",
        "flow 1 request 10 310",
        "flow 3 job 30 230",
        "open 5 job 40 1000",
        "start 1 request 10 10",
        "start 3 job 30 30",
        "start 5 job 40 40",
        "step 1 request 110 110",
    ]


def event(phase, name, ts, tid=1, pid=1, **keys):
    return {"ph": phase, "name": name, "ts": ts, "pid": pid, "tid": tid, **keys}


def save(*events):
    Path("in.json").write_text(json.dumps(events))
    return "in.json"


def test_imported_points_match_by_category_and_id_and_ids_may_be_reused():
    trace = save(
        *(event(phase, "reused", ts, id=1, cat="a") for phase, ts in zip("sfstf", (0, 2, 10, 11, 14))),
        *(event(phase, "other category", ts, id=1, cat="b") for phase, ts in zip("sf", (1, 21))),
        *(event(phase, "global", ts, pid=ts, id2={"global": 2}) for phase, ts in zip("sf", (1, 6))),
        *(event(phase, "local", ts, pid=ts, id2={"local": 3}) for phase, ts in zip("sf", (1, 6))),
        *(event(phase, "skewed", ts, id=4) for phase, ts in zip("sf", (9, 8))),
        event("s", "no id", 0),
    )
    assert flows(trace) == (
        {
            "reused": (2, 0, 3000),
            "other category": (1, 0, 20000),
            "global": (1, 0, 5000),
            "local": (0, 1, 0),
            "skewed": (1, 0, 0),
        },
        {"unknown_flows": 1, "malformed_events": 1},
    )


def bindings():
    return save(
        event("s", "enclosed", 0, id=1),
        event("s", "ahead", 5, id=2),
        event("X", "post", 0, dur=5),
        event("X", "loop", 10, tid=2, dur=20),
        event("f", "enclosed", 11, tid=2, id=1, bp="e"),
        event("f", "ahead", 12, tid=2, id=2),
        event("X", "task", 15, tid=2, dur=5),
        event("X", "inner", 40, dur=1),
        event("X", "put", 40, dur=5, bind_id="0x7", flow_out=True),
        event("X", "relay", 50, tid=2, dur=5, bind_id="0x7", flow_in=True, flow_out=True),
        event("B", "take", 60, tid=3, bind_id="0x7", flow_in=True),
        event("E", "take", 65, tid=3),
        event("X", "take again", 70, tid=4, dur=5, bind_id="0x7", flow_in=True, flow_out=False),
    )


def test_imported_points_belong_to_the_scopes_that_the_format_says():
    assert sql(bindings(), POINTS) == [
        ("enclosed", "start", 0, "post"),
        ("ahead", "start", 5000, "post"),
        ("enclosed", "end", 11000, "loop"),
        ("ahead", "end", 12000, "task"),
        ("put", "start", 40000, "put"),
        ("put", "step", 50000, "relay"),
        ("relay", "start", 50000, "relay"),
        ("put", "end", 60000, "take"),
        ("relay", "end", 70000, "take again"),
    ]
    assert problems("in.json") == {}
    lapse("export", "in.json", "-o", "trace.lapse")
    assert flows("trace.lapse") == flows("in.json")


@unsanitized
@pytest.mark.parametrize("path", ["trace.json", "trace.pftrace"])
def test_imported_flows_keep_their_arrows(path):
    lapse("export", bindings(), "-o", path)
    assert perfetto(path, ARROWS) == [
        ["post", "loop"],
        ["post", "task"],
        ["put", "relay"],
        ["relay", "take"],
        ["relay", "take again"],
    ]
