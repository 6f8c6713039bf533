"""The flight recorder, and traces that are still being written."""
import subprocess
from pathlib import Path

import pytest
import written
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
    report,
    run,
    sql,
)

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


def in_ring(ring, *arguments, trace="trace.lapse"):
    return run(RING, *arguments, env={"LAPSE_OUTPUT": trace, "LAPSE_RING": ring})


@pytest.mark.parametrize("ring, count, steps", [("64K", 1000, 200000), ("8M", 65536, 4000000)])
def test_totals_of_many_counters_are_exact(ring, count, steps):
    in_ring(ring, "many_counters", count, steps)
    assert counters("trace.lapse") == {f"counter {i}": 6 for i in range(count)}
    found = problems("trace.lapse")
    assert found.keys() == {"overwritten_events"} and found["overwritten_events"] > 40000 + 3 * count


def test_counters_past_the_limit_are_flagged():
    in_ring("64K", "many_counters", 65537, 4000000)
    assert problems("trace.lapse").keys() == {"overwritten_events", "inexact_counters"}


def test_deferred_deltas_are_exact_in_a_file_and_flagged_in_a_ring():
    whole = record(program("survival_deferred"))
    assert (counters(whole), problems(whole)) == ({"bytes": 10000}, {})
    ring = record(program("survival_deferred"), trace="ring.lapse", flags=("--ring", "16K"))
    assert problems(ring).keys() == {"overwritten_events", "inexact_counters"}


def test_large_chunks_stay_bounded():
    in_ring("64K", "many_counters_at_length", 1000, 200000, "cp -r long.lapse short.lapse", trace="long.lapse")
    assert size("long.lapse") <= size("short.lapse") + (256 << 10)


def test_all_that_is_open_is_restated_however_small_the_ring():
    in_ring("16K", "much_open")
    assert counts("trace.lapse")["deep"] == 2000
    payloads = "SELECT value FROM scopes JOIN fields ON owner_id = id WHERE open ORDER BY 1"
    assert sql("trace.lapse", payloads) == [(i,) for i in range(1, 3000, 2)]


@pytest.mark.parametrize("kind", ["lock", "track", "category", "string"])
def test_endless_strings_do_not_grow_a_ring(kind):
    short_kib = int(in_ring("64K", "endless_strings", kind, 40000, trace="short.lapse").stdout)
    long_kib = int(in_ring("64K", "endless_strings", kind, 120000).stdout)
    # A stream gains a clock sync each time that its age doubles. The 80,000 further strings would take a megabyte.
    assert size("trace.lapse") == pytest.approx(size("short.lapse"), abs=512)
    assert problems("trace.lapse").keys() == {"overwritten_events"} | ({"cut_texts"} if kind == "category" else set())
    if kind in ("lock", "track"):
        assert long_kib < short_kib + 2048
    if kind == "lock":
        locks = {row["name"]: row for row in report("trace.lapse", "--view", "locks")["locks"]}
        assert (locks["lock 119999"]["domain"], locks["lock 119999"]["acquisitions"]) == ("net", 1)
    elif kind == "track":
        assert sql("trace.lapse", "SELECT track FROM scopes WHERE name = 'copy 119999'") == [("track 119999",)]
    elif kind == "string":
        assert (counts("trace.lapse")["net/string 119999"], marks("trace.lapse")["net/string 119999"]) == (2, 1)


@pytest.mark.parametrize("ending", ["exit", "_exit"])
def test_ended_workers_are_evicted_and_counted_but_a_crash_stays(ending):
    in_ring("64K", "recycles_workers", 100, ending)
    # The master, 16 that had ended, and the last 4.
    assert 18 <= len(info("trace.lapse")["processes"]) <= 21
    assert [row["name"] for row in report("trace.lapse", "--view", "stacks")["stacks"]] == ["crashing"]
    ended = 100 * 20000 + 1
    lapse("export", "-o", "packed.lapse")
    for trace in ("trace.lapse", "packed.lapse"):
        assert sum(counts(trace).values()) + problems(trace)["overwritten_events"] == ended


def test_workers_that_cannot_create_files_are_evicted_too():
    sizes = []
    for workers in (40, 200):
        trace = Path(f"{workers}.lapse")
        run(RING, "recycles_workers", workers, "exit", trace, env={"LAPSE_OUTPUT": str(trace), "LAPSE_RING": "64K"})
        trace.chmod(0o755)
        assert len(list(trace.glob("*.lapse"))) == 2
        sizes.append((trace / "run.lapse").stat().st_size)
    assert sizes[1] < 1.25 * sizes[0]
    assert 18 <= len(info(trace)["processes"]) <= 21
    assert [row["name"] for row in report(trace, "--view", "stacks")["stacks"]] == ["crashing"]
    lapse("export", trace, "-o", "packed.lapse")
    for each in (trace, "packed.lapse"):
        found = problems(each)
        assert sum(counts(each).values()) + found.pop("overwritten_events") == 200 * 20000 + 1
        assert found == {"open_scopes": 1}


def test_ring_evicts_no_process_that_keeps_everything():
    whole = f"for i in $(seq 20); do {program('survival_processes')} child; done"
    both = f"{whole}; LAPSE_RING=64K {RING} recycles_workers 30 exit"
    assert counts(record("sh", "-c", both))["child"] == 2000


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
