"""The flight recorder, and traces that are still being written."""
import subprocess
from pathlib import Path

import pytest
import written
from harness import LAPSE, counters, counts, fields, lapse, marks, paths, problems, program, record, report, run, sql

RING = program("survival_ring")
FINISHED = 2 * 2_000_000 + 2 * 10 + 6


def size(folder):
    return sum(file.stat().st_size for file in Path(folder).iterdir())


def kept_events(trace):
    [(kept,)] = sql(
        trace,
        "SELECT (SELECT count(*) FROM scopes WHERE NOT open) + (SELECT count(*) FROM marks) + "
        "(SELECT count(*) FROM counters)",
    )
    return kept


@pytest.mark.parametrize("ring", ["64K", "1M"])
def test_names_enclosing_scopes_and_totals_are_right_after_wrapping(ring):
    trace = record(RING, "wraps", flags=("--ring", ring))
    assert trace.is_file() and marks(trace) == {"last": 1}
    assert counters(trace) == {"level": 42, "sum": 2_001_000.5}
    assert paths(trace).keys() == {"outer", "outer;step", "outer;session", "step", "rare", "range"}
    assert counts(trace)["rare"] == 10
    assert [fields(trace, "scopes", name) for name in ("outer", "range", "session")] == [
        [("job", "long", "string")],
        [("payload", 9, "i32")],
        [("user", "ann", "string")],
    ]
    assert problems(trace) == {"overwritten_events": FINISHED - kept_events(trace)}


@pytest.mark.parametrize("ring", ["16K", "1M"])
@pytest.mark.parametrize("window", [(), ("--from", "1ms")])
def test_what_another_thread_ended_is_not_open_once_that_end_is_overwritten(ring, window):
    trace = record(RING, "hands_over", flags=("--ring", ring))
    assert [row["name"] for row in report(trace, "--view", "stacks", *window)["stacks"]] == ["hung"]
    assert [row["name"] for row in report(trace, "--view", "spans", *window)["spans"]] == ["busy"]


def test_window_in_overwritten_time_invents_nothing():
    trace = written.Trace()
    process = trace.process(ring=65536)
    quiet, busy = process.thread().range_start(10, "served", 1), process.thread().begin(0, "worker")
    busy.range_end(20, 1).scope(30, 400, "step").new_block(lost=True).open_ids(410).end(500)
    quiet.mark(600, "last")
    found = report(trace.save(), "--from", "100ns", "--to", "200ns")
    assert [(row["name"], row["total_ns"], row["self_ns"]) for row in found["scopes"]] == [("worker", 100, 0)]
    assert found["problems"]["overwritten_events"] == 2


def test_overwritten_turns_are_not_idle_time():
    trace = record(RING, "hands_over", flags=("--ring", "64K"))
    [span] = report(trace, "--view", "spans")["spans"]
    [(kept_ns,)] = sql(trace, "SELECT (SELECT end_ns FROM spans) - min(start_ns) FROM scopes WHERE kind = 'turn'")
    assert span["clipped"] == 1 and kept_ns <= span["busy_ns"] + span["idle_ns"] < span["lifetime_ns"]


@pytest.mark.parametrize("scenario", ["wraps", "short_threads"])
def test_space_is_bounded_and_used(scenario):
    run(RING, scenario, env={"LAPSE_OUTPUT": "trace.lapse", "LAPSE_RING": "1M"})
    assert size("trace.lapse") <= (1 << 20) + 3 * (32 << 10) + (16 << 10)
    assert kept_events("trace.lapse") > 40000


def test_snapshot_by_call_is_a_trace_of_that_moment():
    record(RING, "wraps", "snapshot.lapse", flags=("--ring", "256K"))
    assert counters("snapshot.lapse") == {"level": 42, "sum": 2_001_000.5} and marks("snapshot.lapse") == {"last": 1}
    assert problems("snapshot.lapse") == {
        "open_scopes": 1,
        "overwritten_events": FINISHED - 1 - kept_events("snapshot.lapse"),
    }


@pytest.mark.parametrize("flags", [(), ("--ring", "32K")])
def test_every_command_reads_a_trace_that_is_being_written(flags):
    with subprocess.Popen(
        [LAPSE, "record", *flags, program("survival_hosts"), "on_request"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as server:
        server.stdout.readline()
        for command in [
            ("info",),
            ("view", "-o", "page.html"),
            ("export", "-o", "trace.json"),
            ("sql", "SELECT 1"),
            ("diff", "trace.lapse", "trace.lapse"),
        ]:
            lapse(*command)
        for _ in range(10):
            lapse("export", "-o", "now.lapse")
            for trace in ("trace.lapse", "now.lapse"):
                assert problems(trace).keys() <= {"open_scopes", "overwritten_events"}
            assert report("now.lapse", "--view", "stacks")["stacks"][0]["name"] == "serving"
            if not flags:
                found = counts("now.lapse")
                assert 0 <= found["step"] - 200000 - 3 * found["request"] <= 3
                assert 0 <= counters("now.lapse")["requests"] - found["request"] <= 1
