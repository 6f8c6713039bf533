"""Identity and time hold across namespaces, and across a suspend of the machine."""
import json
import os
from pathlib import Path

import pytest
import written
from harness import counts, info, isolated, lapse, problems, program, record, report, rows, run, sql, unsanitized

MACHINE = program("survival_machine")
PROCESSES = program("survival_processes")
MS = 10**6
HOUR = 3600 * 10**9
SOURCE = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")


@pytest.fixture(params=["tsc", "monotonic"])
def clock(request):
    if request.param == "tsc" and (os.uname().machine != "x86_64" or SOURCE.read_text() != "tsc\n"):
        pytest.skip("only an x86 time-stamp counter can be scripted")
    return {"LAPSE_CLOCK": request.param}


@unsanitized
@pytest.mark.parametrize("counter", ["runs on", "resets"])
@pytest.mark.parametrize("flags", [(), ("--ring", "64K")])
def test_suspend_changes_no_duration_and_no_order(clock, counter, flags):
    trace = record(MACHINE, "suspended", counter, flags=flags, env=clock)
    found = sql(trace, "SELECT start_ns, duration_ns FROM scopes ORDER BY name")
    assert found == [pytest.approx((i * 100 * MS, 100 * MS), abs=MS // 20) for i in range(9)]
    assert problems(trace) == {} and info(trace)["processes"][0]["clock"] == clock["LAPSE_CLOCK"]


def test_suspend_that_the_writer_missed_rescales_nothing():
    """A tick is half a nanosecond, and the counter ran on for an hour."""
    wall = written.WALL_NS
    samples = [(0, 0, wall), (2 * MS, MS, wall + MS), (2 * (HOUR + 5 * MS), 5 * MS, wall + HOUR + 5 * MS)]
    trace = written.Trace()
    thread = trace.process(clock=1, rate=0, samples=samples).thread()
    thread.scope(0, 2000, "before").scope(2 * (HOUR + MS), 2 * (HOUR + MS) + 6000, "after")
    assert {name: row["total_ns"] for name, row in rows(trace.save()).items()} == {"before": 1000, "after": 3000}


def test_copy_of_lapse_that_starts_after_a_suspend_is_placed_by_itself():
    """The first has taken the hour out of its ticks, and the second knows nothing of it."""

    def sample(ms, hours, ticks_ahead=0):
        return 2 * ms * MS + ticks_ahead, ms * MS, written.WALL_NS + ms * MS + hours * HOUR

    trace, ahead = written.Trace(), 2 * HOUR
    first = trace.process(pid=7, key=7, clock=1, rate=0, samples=[sample(0, 0), sample(1, 0), sample(2, 1)])
    second = trace.process(pid=7, key=7, clock=1, rate=0, samples=[sample(3, 1, ahead), sample(9, 1, ahead)])
    first.thread().scope(4 * MS, 16 * MS, "outer")
    second.thread(at=ahead + 6 * MS).scope(ahead + 8 * MS, ahead + 10 * MS, "inner")
    found = sql(trace.save(), "SELECT start_ns, duration_ns, depth FROM scopes ORDER BY start_ns")
    assert found == [(2 * MS, 6 * MS, 0), (4 * MS, MS, 1)]


@unsanitized
def test_range_whose_start_is_interrupted_stays_open_in_a_ring(clock):
    trace = record(MACHINE, "range_start_interrupted", flags=("--ring", "16K"), env=clock)
    assert problems(trace)["overwritten_events"] > 5000
    assert [row["name"] for row in report(trace, "--view", "stacks")["stacks"]] == ["range"]


@pytest.mark.parametrize("offsets", [(1000, 0), (5000, 2000), (0, 1000)])
@pytest.mark.parametrize("variables", [{}, {"LAPSE_CLOCK": "monotonic"}])
def test_time_namespaces_share_one_time_line(offsets, variables):
    script = " && ".join(f"unshare --time --monotonic {ahead} --fork {PROCESSES} timed {ahead}" for ahead in offsets)
    trace = record(*isolated(), "sh", "-c", script, env=variables)
    marks = sql(trace, "SELECT name, time_ns FROM marks ORDER BY time_ns")
    assert [name for name, _ in marks] == [str(ahead) for ahead in offsets]
    assert marks[1][1] - marks[0][1] < 120 * 10**9


def test_programs_of_one_script_share_a_trace_across_time_namespaces():
    script = f"unshare --time --boottime 1000 --fork {PROCESSES} child && {PROCESSES} child; true"
    run(*isolated(), "env", "LAPSE_OUTPUT=trace.lapse", "sh", "-c", script)
    assert (counts("trace.lapse"), os.listdir()) == ({"child": 200}, ["trace.lapse"])


@unsanitized
@pytest.mark.parametrize("proc", ["true", "mount -t tmpfs none /proc"], ids=["with /proc", "without"])
def test_workers_that_each_have_pid_1_stay_apart(proc):
    trace = record(*isolated("--mount"), "sh", "-c", f"{proc} && exec {PROCESSES} in_pid_namespaces")
    assert [process["pid"] for process in info(trace)["processes"]] == [1] * 4
    found = problems(trace)
    if proc != "true":  # then a thread that loses its core can't read how long it waited
        found.pop("refused_readings", None)
    assert (counts(trace), found) == ({"child": 400}, {})
    for format in ("json", "lapse"):
        lapse("export", trace, "--name", "child", "-o", f"copy.{format}")
        assert len(info(f"copy.{format}")["processes"]) == 4
    events = json.loads(Path("copy.json").read_text())["traceEvents"]
    assert len({event["pid"] for event in events if event.get("name") == "child"}) == 4


@unsanitized
def test_each_run_in_a_pid_namespace_has_a_trace_of_its_own():
    for _ in range(2):
        run(*isolated("--pid", "--fork"), "env", "LAPSE_OUTPUT=trace.lapse", PROCESSES, "child")
    assert counts("trace.lapse") == counts("trace.1.lapse") == {"child": 100}
