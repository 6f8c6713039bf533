"""Readings of real programs, held against the kernel's figures as each program read them itself."""
import os
import subprocess

import pytest
from harness import LAPSE, lapse, problems, program, report, rows, run, sql, unsanitized
from waiting import wait_until

WAITS = program("usage_waits")
MS = 10**6
PARTS = ("cpu_ns", "blocked_ns", "preempted_ns", "recorder_ns")


def play(*scenario, flags=(), **options):
    """Returns the CPU time and the page faults that the program saw under each name."""
    printed = lapse("record", "-o", "trace.lapse", *flags, "--", WAITS, *scenario, **options).stdout
    return {name: (int(cpu_ns), int(faults)) for name, cpu_ns, faults in map(str.split, printed.splitlines())}


def check(truths, slack_ns=MS):
    found = rows("trace.lapse")
    assert truths
    for name, (cpu_ns, faults) in truths.items():
        row = found[name]
        assert row["cpu_ns"] == pytest.approx(cpu_ns, rel=0.05, abs=slack_ns), name
        assert row["page_faults"] == pytest.approx(faults, rel=0.05, abs=200), name
        assert sum(row[key] for key in PARTS) == row["total_ns"], name
    return found


@pytest.mark.parametrize("vocabulary", ["scope", "push", "range", "span"])
def test_every_vocabulary_tells_work_from_sleep_and_page_faults(vocabulary):
    found = check(play("each", vocabulary))
    assert found["rest"]["blocked_ns"] > 29 * MS and found["mix"]["blocked_ns"] > 9 * MS
    assert found["compute"]["blocked_ns"] < MS and found["touch"]["page_faults"] >= 4000
    assert problems("trace.lapse") == {}


@pytest.mark.parametrize("scenario", ["succession", "forked", "fiber", "suspended_at_once", "paused"])
def test_readings_follow_a_lane_through(scenario):
    check(play(scenario), 2 * MS)


def test_wait_in_a_repeated_reading_is_not_the_scopes_cpu_time():
    check(play("interrupted_twice"), 2 * MS)


@pytest.mark.parametrize("flags, env", [(("--ring", "1M"), {}), ((), {"LAPSE_CLOCK": "monotonic"})])
def test_readings_hold_in_a_ring_and_on_the_slow_clock(flags, env):
    check(play("each", "scope", flags=flags, env=env))


def test_threads_that_share_a_core_are_preempted_in_their_work():
    found = check(play("crowd", 3, 1000, 40))
    assert found["compute"]["preempted_ns"] > found["compute"]["cpu_ns"] > 10 * found["compute"]["blocked_ns"]
    # Reading the CPU clock often ends a time slice. That wait must not move out of the scope.
    assert found["compute"]["preempted_ns"] > 0.8 * found["worker"]["preempted_ns"]
    assert "waiting for a core: 3 threads on 1 core." in lapse("report").stdout


def test_sleeps_shorter_than_the_period_are_found_in_their_scope():
    play("naps", 1000)
    found = rows("trace.lapse")
    assert found["rest"]["blocked_ns"] > 5 * found["compute"]["blocked_ns"]


@unsanitized
def test_page_faults_of_a_tight_loop_stay_out_of_the_sleep_after_it():
    found = check(play("tight", 200000))
    assert found["touch"]["page_faults"] > 3000


def test_overwritten_ring_keeps_the_usage_of_what_is_left():
    check({"compute": play("tight", 200000, flags=("--ring", "64K"))["compute"]})
    assert problems("trace.lapse")["overwritten_events"]


def test_readings_can_be_turned_off():
    for launch, env, scenario in (
        ((LAPSE, "record", "--no-usage"), {}, "succession"),
        ((), {"LAPSE_OUTPUT": "trace.lapse", "LAPSE_NO_USAGE": "1"}, "succession"),
        ((), {}, "by_options"),
    ):
        run(*launch, WAITS, scenario, env=env)
        assert sql("trace.lapse", "SELECT count(*) > 0, count(cpu_ns) FROM scopes") == [(1, 0)]


@unsanitized
@pytest.mark.parametrize("call", ["openat", "getrusage", "clock_gettime"])
def test_refused_call_gives_coarser_figures_and_is_counted(call):
    play("refused", call)
    assert rows("trace.lapse")["rest"]["blocked_ns"] > 75 * MS
    assert problems("trace.lapse")["refused_readings"] >= 3


@unsanitized
def test_usage_is_unknown_if_both_clocks_are_refused():
    play("refused", "getrusage", "clock_gettime")
    assert [row["name"] for row in report("trace.lapse")["scopes"] if row["cpu_ns"] is None] == ["rest"]


def check_unfinished(trace, printed):
    found = {row["name"]: row for row in report(trace, "--view", "stacks")["stacks"]}
    assert found["hang"]["cpu_ns"] == pytest.approx(int(printed.split()[1]), abs=15 * MS)
    for row in found["hang"], found["main"]:
        assert row["blocked_ns"] > 300 * MS and sum(row[key] for key in PARTS) == row["open_ns"]


@pytest.mark.parametrize("end, trace", [("exit", "trace.lapse"), ("snapshot", "snapshot.lapse")])
def test_recorder_counts_a_wait_that_is_unfinished(end, trace):
    check_unfinished(trace, run(WAITS, "unfinished", end, env={"LAPSE_OUTPUT": "trace.lapse"}, input="").stdout)


@unsanitized
@pytest.mark.parametrize("flags", [(), ("--ring", "1M")])
def test_wait_counts_through_a_kill(flags):
    def record_with_a_look():
        """On a crowded machine, `lapse record` may get no turn during the wait."""
        printed = lapse("record", *flags, WAITS, "unfinished", "kill", status=137, input="").stdout
        return all(row["cpu_ns"] for row in report("trace.lapse", "--view", "stacks")["stacks"]) and printed

    check_unfinished("trace.lapse", wait_until(record_with_a_look))


def test_wait_counts_while_the_program_hangs():
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with subprocess.Popen([WAITS, "unfinished", "exit"], env=os.environ | {"LAPSE_OUTPUT": "live"}, **pipes) as child:
        printed = child.stdout.readline()
        check_unfinished("live", printed)
        lapse("export", "live", "-o", "copy.lapse")
    assert child.returncode == 0
    check_unfinished("copy.lapse", printed)
