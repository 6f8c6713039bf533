"""How threads and processes end is told truly, or is unknown."""
import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
import written
from harness import LAPSE, counts, info, lapse, program, record, report, run, sql, unsanitized

ENDS = program("gaps_ends")


def states(trace="trace.lapse"):
    return [process["state"] for process in info(trace)["processes"]]


@unsanitized
@pytest.mark.parametrize(
    "how, status, expected",
    [
        ("return", 0, ["finished"]),
        ("_exit", 0, ["exited"]),
        ("kill", 128 + signal.SIGKILL, ["ended abruptly"]),
        ("exec_self", 0, ["replaced by exec", "finished"]),
    ],
)
def test_command_has_the_end_that_was_seen(how, status, expected):
    record(ENDS, "then", how, status=status)
    lapse("export", "--name", "*", "-o", "filtered.lapse")
    assert states() == states("filtered.lapse") == expected


@pytest.mark.parametrize("how", ["_exit", "kill"])
def test_end_that_nobody_saw_is_unknown(how):
    run(ENDS, "then", how, status=None, env={"LAPSE_OUTPUT": "trace.lapse"})
    assert states() == ["unknown"]


def test_worker_that_leaves_by_exit_is_neither_abrupt_nor_finished():
    assert states(record(ENDS, "worker", "_exit")) == ["finished", "unknown"]


@unsanitized
@pytest.mark.parametrize("scenario, is_main", [("then", True), ("then_on_a_thread", False)])
def test_crash_names_the_main_thread_only_if_it_took_the_signal(scenario, is_main):
    record("sh", "-c", f"ulimit -c 0; exec {ENDS} {scenario} abort", status=128 + signal.SIGABRT)
    [process] = info("trace.lapse")["processes"]
    assert process["signal"] == signal.SIGABRT
    assert (process["fatal_tid"] == process["pid"]) == is_main
    # With no core, another thread is known only if `lapse record` happened to look while the process was dying.
    [row] = report("trace.lapse", "--view", "stacks")["stacks"]
    assert row["crashed"] == (row["tid"] == process["fatal_tid"])
    assert ("in its main thread" in lapse("report", "--view", "stacks").stdout) == is_main


@unsanitized
def test_crash_names_another_thread_from_its_core():
    goes_to_a_file_here = re.fullmatch(r"core[^/]*", Path("/proc/sys/kernel/core_pattern").read_text())
    if not goes_to_a_file_here or resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
        pytest.skip("this machine writes no core into the working folder")
    record("sh", "-c", f"ulimit -c unlimited; exec {ENDS} then_in_a_thread abort", status=128 + signal.SIGABRT)
    [(tid,)] = sql(
        "trace.lapse", "SELECT tid FROM scopes JOIN threads ON threads.id = thread_id WHERE scopes.name = 'work'"
    )
    assert info("trace.lapse")["processes"][0]["fatal_tid"] == tid
    stacks = report("trace.lapse", "--view", "stacks")["stacks"]
    assert {row["name"]: row["crashed"] for row in stacks} == {"waiting": False, "last": True}
    assert f"in thread {tid}" in lapse("report", "--view", "stacks").stdout


def watches_a_process(recorder):
    links = Path(f"/proc/{recorder.pid}/fd").iterdir()
    return any("pidfd" in os.path.realpath(link) for link in links)


@pytest.mark.parametrize("is_child", [True, False])
def test_hung_scope_lasts_until_the_death(is_child):
    command = [ENDS, "then", "hang"] if is_child else ["sh", "-c", f"{ENDS} then hang; true"]
    with subprocess.Popen([LAPSE, "record", *command], stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        since_ns = time.monotonic_ns()
        victim = info("trace.lapse")["processes"][0]["pid"]
        for _ in range(3000):
            time.sleep(0.01)
            if is_child or watches_a_process(recorder):
                break
        hung_ns = time.monotonic_ns() - since_ns
        os.kill(victim, signal.SIGKILL)
    [row] = report("trace.lapse", "--view", "stacks")["stacks"]
    assert row["open_ns"] >= 0.99 * hung_ns


@pytest.mark.parametrize("kind", ["scope", "range"])
@pytest.mark.parametrize("how", ["_exit", "kill", "exec"])
@pytest.mark.parametrize("has_recorded", [False, True])
def test_capture_range_closes_with_its_process(how, kind, has_recorded):
    settings = {"LAPSE_OUTPUT": "trace.lapse", "LAPSE_CAPTURE_RANGE": "capture"}
    run(ENDS, "holder", how, kind, *["has recorded"] * has_recorded, env=settings)
    found = counts("trace.lapse")
    assert found["work"] == 1 and found.get("later", 0) <= has_recorded


@pytest.mark.parametrize("kind, later", [("scope", 0), ("range", 1000)])
def test_capture_range_closes_with_its_thread_unless_another_could_end_it(kind, later):
    found = counts(record(ENDS, "holder", "pthread_exit", kind, flags=("--capture-range", "capture")))
    assert (found["work"], found.get("later", 0)) == (1, later)


def test_cut_trace_does_not_say_that_nothing_was_open():
    trace = written.Trace()
    trace.process().thread().scope(0, 10, "early").new_block().begin(20, "stuck")
    whole = trace.save().read_bytes()
    Path("trace.lapse").write_bytes(whole[: list(written.headers(whole))[-1][0] + 65])
    assert "is unknown" in lapse("report", "--view", "stacks").stdout


def test_merged_runs_keep_their_own_outcomes():
    record(ENDS, "then", "return", trace="sound.lapse")
    record(ENDS, "then", "kill", trace="killed.lapse", status=128 + signal.SIGKILL)
    run(ENDS, "then", "_exit", env={"LAPSE_OUTPUT": "unseen.lapse"})
    Path("both.lapse").write_bytes(Path("sound.lapse").read_bytes() + Path("killed.lapse").read_bytes())
    both = info("both.lapse")
    assert both["command"] == f"{ENDS} then return; {ENDS} then kill"
    assert [(each["exit_status"], each["signal"]) for each in both["processes"]] == [(0, None), (None, signal.SIGKILL)]
    assert "exit status" in lapse("info", "sound.lapse").stdout
    assert "exit status" not in lapse("info", "sound.lapse", "unseen.lapse").stdout
