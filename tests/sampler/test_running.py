"""What `lapse record --sample` and `--pid` do to a program, and what they say."""
import os
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import LAPSE, counts, isolated, lapse, problems, program, report, run, unsanitized
from sampling import (
    SLOWLY,
    WORK,
    about,
    await_function,
    check_callers,
    measured,
    only,
    sample,
    sample_in_step,
    stacks,
    time_in,
)

REFUSE = program("sampler_refuse")
MANNERS = program("sampler_manners")
SCOPED = program("sampler_scoped")


def test_program_keeps_its_waits_signals_timers_and_descriptors(way):
    assert sample(way, MANNERS, flags=["--sample"]).stdout == "first descriptor 3\n"
    found = stacks()
    for name in ("with_signals_blocked", "with_own_timer", "with_default_handlers", "in_c11_thread"):
        check_callers(found, name)


@only("timer")
@pytest.mark.parametrize("refusal", ["errno", "kill"])
@measured
def test_timers_say_their_rate_and_the_obstacle(way, refusal):
    said = sample((REFUSE, refusal), WORK, "brief", flags=["--sample=5000"]).stderr
    rate = int(
        re.search(r"with timers in the program, (\d+) times a second instead of 5000: a seccomp filter", said)[1]
    )
    assert report("trace.lapse", "--view", "functions")["samples"] * 1000 / rate == about(100)


@only("timer")
def test_small_signal_stack_is_never_written_to(way):
    assert sample(way, MANNERS, "small_signal_stack").stdout == ""


@only("timer")
def test_child_is_sampled_though_glibc_had_the_signal_at_the_fork(way):
    sample(way, MANNERS, "late_fork")
    check_callers(stacks(), "in_child")


@only("timer")
def test_static_program_is_said_to_be_out_of_reach(way):
    result = sample(way, program("sampler_static"))
    assert result.stdout == "first descriptor 3\n" and "sampler_static could not be sampled" in result.stderr


@only("timer")
@measured
def test_time_out_of_reach_counts_as_lost(way):
    said = sample(way, "sh", "-c", '"$0" brief; env -i "$0" shares', WORK).stderr
    assert re.search(r"\b[6-9]\d% of the CPU time could not be sampled", said)
    found = report("trace.lapse", "--view", "functions")
    assert problems("trace.lapse")["lost_samples"] > 2 * found["samples"] > 0


@unsanitized
def test_scopes_are_recorded_where_no_samples_can_be():
    assert "no samples will be taken: a seccomp filter" in sample((REFUSE, "all"), SCOPED).stderr
    assert counts("trace.lapse") == {"first": 1, "second": 1}


@unsanitized
@pytest.mark.parametrize("namespace", [(), ("--pid", "--fork", "--mount-proc")], ids=["", "pid namespace"])
def test_samples_fall_inside_their_scopes(way, namespace):
    sample_in_step(way, *(isolated(*namespace) if namespace else ()), SCOPED, "patiently")
    first, second = stacks("--inside", "first"), stacks("--inside", "second")
    found = stacks()
    assert time_in(first, "in_first") == time_in(found, "in_first") > 0 == time_in(first, "in_second")
    assert time_in(second, "in_second") == time_in(found, "in_second") > 0 == time_in(second, "in_first")


@only("perf_event")
@measured
def test_rate_is_as_asked(way):
    sample(way, WORK, "shares", flags=["--sample=100"])
    assert report("trace.lapse", "--view", "functions")["samples"] == about(40)


@only("unprivileged")
@pytest.mark.parametrize("work", ["shares", "restless"])
@measured
def test_samples_that_overflow_are_counted_and_not_blamed_on_the_kernel(way, work):
    sample(way, "sh", "-c", 'kill -STOP $PPID; "$0" $1; kill -CONT $PPID; "$0" brief', WORK, work, flags=["--sample"])
    found = stacks()
    assert time_in(found) + problems("trace.lapse")["lost_samples"] == about(500)
    assert time_in(found, "[kernel]") < 150


@contextmanager
def server(way):
    with subprocess.Popen([*way, WORK, "server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        assert process.stdout.readline() == b"ready\n"
        yield process
    assert process.returncode == 0


def serve(process):
    process.stdin.write(b"x")
    assert process.stdout.readline() == b"served\n"


@only("perf_event", "unprivileged")
@pytest.mark.parametrize("ending", ["Ctrl-C", "exit"])
def test_attaching_follows_threads_and_new_children_until_the_end(way, ending):
    with server(way) as process:
        command = [*way, LAPSE, "record", SLOWLY, "--pid", str(process.pid)]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as recorder:
            assert b"sampling process" in recorder.stderr.readline()
            serve(process)
            await_function("in_thread")
            if ending == "exit":
                process.stdin.close()
            else:
                recorder.send_signal(signal.SIGINT)
            assert b"wrote trace.lapse" in recorder.stderr.read()
        if ending != "exit":
            serve(process)
    found = stacks()
    assert recorder.returncode == 0 and set(problems("trace.lapse")) <= {"cut_stacks", "lost_samples"}
    check_callers(found, "_start", "server", "in_child")
    check_callers(found, "spin_for_ever", "in_thread")


@only("perf_event")
def test_attaching_ends_after_its_duration(way):
    with server(way) as process:
        lapse("record", "--pid", process.pid, "--duration", "10ms")
        serve(process)
    assert Path("trace.lapse").is_file()


def test_attaching_says_why_it_cannot():
    said = run(REFUSE, "errno", LAPSE, "record", "--pid", os.getpid(), status=2).stderr
    assert "a seccomp filter refuses" in said and "lapse record --sample -- COMMAND" in said and os.listdir() == []


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ("--sample=0 true", "--sample"),
        ("--sample=fast true", "--sample"),
        ("--sample 99 true", "--sample=99"),
        ("--duration 1s true", "--duration goes with --pid"),
        ("--pid 2147483647", "no such process"),
        ("--pid 2147483647 true", "not both"),
        ("--pid 2147483647 --openusd", "--openusd needs a command"),
        ("--pid 2147483647 --duration 0s", "more than 0"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_written(arguments, complaint):
    assert complaint in lapse("record", *arguments.split(), status=2).stderr and os.listdir() == []
