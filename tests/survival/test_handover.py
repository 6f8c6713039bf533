"""`lapse record` appends the program's full chunks for it, and the program never depends on that."""
import os
import random
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import written
from harness import LAPSE, counters, counts, lapse, problems, program, report, run, unsanitized

HANDOVER = program("survival_handover")
COLUMNS = 2


@contextmanager
def recording(trace="trace.lapse"):
    """Yields `lapse record`, and the id of its command. The command's pipes outlive `lapse record`."""
    command = [LAPSE, "record", "-o", trace, HANDOVER, "until_told"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            yield process, int(process.stdout.readline())
        finally:
            process.send_signal(signal.SIGCONT)


def finish(process):
    """Returns the command's count, once it has exited."""
    process.stdin.close()
    return int(process.stdout.read())


def wait_for_a_compressed_block(trace="trace.lapse"):
    """Only `lapse record` compresses. On a busy machine it gets little time, so its first block may come late."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        for file in Path(trace).glob("*-*.lapse"):
            if any(codec == COLUMNS for _, _, codec, _ in written.headers(file.read_bytes() + bytes(64))):
                return
        time.sleep(0.02)
    pytest.fail("lapse record appended nothing")


def kept(trace):
    return counts(trace), counters(trace), problems(trace)


def whole(steps):
    return {"step": steps}, {"steps": steps}, {}


def test_lapse_record_compresses_chunks_while_the_program_runs():
    with recording() as (process, _):
        wait_for_a_compressed_block()
        steps = finish(process)
    assert Path("trace.lapse").is_file() and kept("trace.lapse") == whole(steps)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_nothing_is_lost_when_lapse_record_fails_at_a_random_moment(how):
    moments = random.Random(how)
    for attempt in range(8):
        trace = f"{attempt}.lapse"
        with recording(trace) as (process, _):
            time.sleep(moments.uniform(0, 0.06))
            process.send_signal(how)
            time.sleep(moments.uniform(0, 0.04))
            process.stdin.close()
            steps = int(process.stdout.readline())
            if how == signal.SIGKILL:
                process.stdout.read()
            assert Path(trace).is_dir() and kept(trace) == whole(steps)
        assert kept(trace) == whole(steps)


def test_finished_events_survive_the_death_of_both_at_a_random_moment():
    moments = random.Random(1)
    for attempt in range(8):
        trace = f"{attempt}.lapse"
        with recording(trace) as (process, command):
            time.sleep(moments.uniform(0.01, 0.08))
            process.kill()
            os.kill(command, signal.SIGKILL)
            process.stdout.read()
        found = problems(trace)
        ended, open_scopes = counts(trace).get("step", 0), found.pop("open_scopes", 0)
        assert found == {} and ended <= counters(trace).get("steps", 0) <= ended + open_scopes <= ended + 2


def test_running_trace_has_no_gap_while_its_chunks_are_handed_over():
    with recording() as (process, _):
        seen = [report("trace.lapse") for _ in range(4)]
        finish(process)
    for each in seen:
        assert {key for key, count in each["problems"].items() if count} <= {"open_scopes"}


def test_snapshot_has_the_chunks_that_were_handed_over():
    with recording() as (process, _):
        wait_for_a_compressed_block()
        process.stdin.write(b"s")
        before = int(process.stdout.readline())
        after = finish(process)
    assert 0 < before <= counts("snapshot.lapse")["step"] <= after
    assert problems("snapshot.lapse").keys() <= {"open_scopes"}


@unsanitized
@pytest.mark.parametrize("how", ["alone", "under lapse record", "in a ring"])
def test_thread_that_is_writing_holds_up_no_other(how):
    if how == "under lapse record":
        result = lapse("record", HANDOVER, "during_writes", timeout=60)
    else:
        ring = {"LAPSE_RING": "64M"} if how == "in a ring" else {}
        result = run(HANDOVER, "during_writes", env={"LAPSE_OUTPUT": "trace.lapse", **ring}, timeout=60)
    rounds, found = int(result.stdout), counts("trace.lapse")
    assert rounds > 4 and (found["slow"], found["meanwhile"]) == (150000, 60000 * rounds)
    assert (len(found), problems("trace.lapse")) == (2 + 1000 + 10 * rounds, {})
