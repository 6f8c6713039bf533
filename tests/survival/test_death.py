"""Every finished event survives any death of the program."""
import os
import random
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
from harness import LAPSE, counts, info, lapse, problems, program, qualified, report, rows, run, unsanitized

pytestmark = unsanitized

DEATH = program("survival_death")
DEATHS = {
    "_exit": 3,
    "abort": -signal.SIGABRT,
    "segv": -signal.SIGSEGV,
    "term": -signal.SIGTERM,
    "kill": -signal.SIGKILL,
}
WHEN_DOOMED = {"step": 70000, "outer": 0, "doomed": 0, "waiting": 0}


def hang(**options):
    process = subprocess.Popen(
        [LAPSE, "record", DEATH, "by", "hang"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
    )
    process.stdout.readline()
    return process


@pytest.mark.parametrize("how", DEATHS)
@pytest.mark.parametrize("under_record", [False, True])
def test_killed_process_keeps_its_events_and_open_scopes(how, under_record):
    if under_record:
        lapse("record", DEATH, "by", how, status=DEATHS[how] if DEATHS[how] > 0 else 128 - DEATHS[how])
    else:
        run(DEATH, "by", how, status=DEATHS[how], env={"LAPSE_OUTPUT": "trace.lapse"})
    assert (counts("trace.lapse"), problems("trace.lapse")) == (WHEN_DOOMED, {"open_scopes": 3})
    stacks = report("trace.lapse", "--view", "stacks")["stacks"]
    assert sorted((row["thread"], row["depth"], qualified(row), row["fields"]) for row in stacks) == [
        ("main", 0, "outer", {"job": 7}),
        ("main", 1, "doomed", {}),
        ("waiter", 0, "waiting", {}),
    ]
    open_ns = {row["name"]: row["open_ns"] for row in stacks}
    assert open_ns["waiting"] >= open_ns["outer"] >= rows("trace.lapse")["step"]["total_ns"] + open_ns["doomed"]


def test_stack_overflow_shows_the_runaway_recursion():
    lapse("record", "sh", "-c", f"ulimit -s 1024; exec {DEATH} by overflow", status=128 + signal.SIGSEGV)
    assert counts("trace.lapse") == {**WHEN_DOOMED, "overflow": 0}
    assert 1000 < rows("trace.lapse")["overflow"]["open"] < 2048


@pytest.mark.parametrize("ring", ["", "256K"])
def test_kills_at_random_moments_lose_nothing(ring):
    moments = random.Random(2026)
    for _ in range(60 if ring else 200):
        with subprocess.Popen(
            [DEATH, "until_killed"], env={"LAPSE_OUTPUT": "trace.lapse", "LAPSE_RING": ring}, stdout=subprocess.PIPE
        ) as process:
            process.stdout.readline()
            time.sleep(moments.random() ** 2 * 0.03)
            process.kill()
        progress = struct.unpack("3Q", Path("progress").read_bytes())
        summary = report("trace.lapse")
        found = {key: count for key, count in summary["problems"].items() if count}
        kept = {row["name"]: row["count"] for row in summary["scopes"]}
        assert found.keys() <= {"open_scopes", "overwritten_events" if ring else "open_scopes"} or not any(progress)
        # A thread may have ended one more scope than it had the time to note.
        assert 0 <= sum(kept.values()) + found.get("overwritten_events", 0) - sum(progress) <= 3
        assert ring or all(0 <= kept.get(name, 0) - count <= 1 for name, count in zip("abc", progress))
        shutil.rmtree("trace.lapse")


@pytest.mark.parametrize("send", [os.killpg, os.kill])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_gives_a_packed_trace_and_the_usual_status(send, number):
    with hang(start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        send(process.pid, number)
        assert process.wait() == 128 + number
    assert Path("trace.lapse").is_file() and counts("trace.lapse") == WHEN_DOOMED
    assert info("trace.lapse")["outcome"]["signal"] == number


def test_program_outlives_a_killed_lapse_record():
    with hang() as process:
        process.kill()
        process.wait()
        assert info("trace.lapse")["processes"][0]["state"] == "running"
        process.stdin.close()
        process.stdout.read()
    assert counts("trace.lapse") == {**WHEN_DOOMED, "outer": 1, "doomed": 1}


@pytest.mark.parametrize("delay_ms", [0, 1, 3, 10, 20, 30, 50])
def test_lapse_record_killed_while_packing_leaves_a_whole_trace(delay_ms):
    with subprocess.Popen(
        [LAPSE, "record", "sh", "-c", f"{DEATH} at_length 5000000; echo"], stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        time.sleep(delay_ms / 1000)
        process.kill()
    assert (counts("trace.lapse"), problems("trace.lapse")) == ({"step": 5000000}, {})
