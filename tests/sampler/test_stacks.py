"""Samples of optimised programs have whole stacks, whichever way they are taken."""
import platform
import shutil
import signal
from pathlib import Path

import pytest
from harness import ROOT, isolated, peer, problems, program, report, sql
from sampling import WORK, about, check_callers, functions, measured, only, sample, sample_in_step, stacks, time_in


def line_of(text, name):
    lines = (ROOT / "tests/sampler/guests" / name).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@only("perf_event", "unprivileged", "timer")
@measured
def test_functions_get_their_time_with_whole_stacks_and_lines(way):
    sample(way, WORK, "shares")
    found, rows = stacks(), functions()
    assert time_in(found, "_start", "__libc_start_main", "main", "shares", "heavy", "spin") == about(300)
    assert time_in(found, "_start", "__libc_start_main", "main", "shares", "light", "spin") == about(100)
    assert time_in(found, "heavy") / time_in(found, "shares") == pytest.approx(0.75, abs=0.05)
    assert time_in(found, "[cut]", "spin") == 0
    assert list(rows)[0] == "spin" and rows["spin"]["inlined"] and not rows["heavy"]["inlined"]
    assert rows["spin"]["lines"][0]["line"] == line_of("the hot line", "spin.h")
    assert (rows["shares"]["module"], rows["shares"]["file"], rows["shares"]["line"]) == (
        WORK.name,
        str(ROOT / "tests/sampler/guests/work.c"),
        line_of("SCENARIO shares", "work.c"),
    )
    assert report("trace.lapse", "--view", "functions")["sampler"] == ("timer" if "errno" in way else "perf_event")


def test_stacks_pass_through_libc_and_libstdcxx(way):
    sample(way, program("sampler_sorting"))
    found = stacks()
    check_callers(found, "qsort_r", "geometry::Order<int>::compare")
    assert "libstdc++.so.6" in {row["module"][:14] for row in functions().values() if row["module"]}


def test_threads_forks_and_execs_are_followed(way):
    sample_in_step(way, "sh", "-c", '"$0" family; true', WORK)
    found = stacks()
    assert time_in(stacks("--thread", "worker"), "run_thread", "in_thread") > 0
    check_callers(found, "run_thread", "in_thread")
    check_callers(found, "_start", "family", "in_child")
    check_callers(found, "_start", "brief", "light")
    query = """SELECT count(DISTINCT process_id), count(DISTINCT processes.pid) FROM samples
               JOIN threads ON threads.id = thread_id JOIN processes ON processes.id = process_id
               WHERE samples.name = 'spin'"""
    assert sql("trace.lapse", query) == [(3, 2)]


@pytest.mark.parametrize("namespace", [(), ("--pid", "--fork", "--mount-proc")], ids=["", "pid namespace"])
def test_plugins_that_share_an_address_keep_their_own_names(way, namespace):
    plugins = program("sampler_first.so"), program("sampler_second.so")
    sample(way, *(isolated(*namespace) if namespace else ()), WORK, "plugins", *plugins)
    found = stacks()
    check_callers(found, "_start", "plugins", "run", "in_first_plugin")
    check_callers(found, "_start", "plugins", "run", "in_second_plugin")


def test_program_that_is_replaced_as_it_runs_keeps_its_names(way):
    shutil.copy(WORK, "app")
    shutil.copy(program("sampler_manners"), "other")
    sample_in_step(way, "./app", "replaced", "other")
    check_callers(stacks(), "_start", "replaced", "light")
    assert functions()["light"]["module"] == "app" and not Path("other").exists()


def test_stacks_pass_through_the_vdso(way):
    sample(way, WORK, "clocks")
    check_callers(stacks(), "_start", "clocks")
    assert sql("trace.lapse", "SELECT count(*) > 0 FROM functions WHERE module = '[vdso]'") == [(1,)]


def test_stacks_pass_through_a_signal_frame(way):
    sample(way, WORK, "signalled")
    check_callers(stacks(), "_start", "signalled", "handle", "in_handler")


def test_stack_that_is_too_deep_is_marked_and_counted(way):
    sample(way, WORK, "deep")
    found = stacks()
    check_callers(found, "[cut]", "descend", "descend", "light")
    assert time_in(found, "main", "light") == 0
    assert problems("trace.lapse")["cut_stacks"] >= functions()["light"]["total_samples"]


def test_fiber_with_a_tiny_stack_is_sampled(way):
    sample(way, WORK, "fiber")
    check_callers(stacks(), "run_fiber", "in_fiber")


@only("perf_event", "unprivileged", "timer")
@measured
def test_time_in_the_kernel_keeps_its_share(way):
    sample(way, WORK, "system_calls")
    found = stacks()
    assert time_in(found, "[kernel]") == about(300) and time_in(found, "light") == about(100)


@only("perf_event", "unprivileged", "timer")
@pytest.mark.parametrize("work", ["brief_system_calls", "page_faults"])
@measured
def test_share_of_the_kernel_is_the_system_time_that_the_program_was_charged(way, work):
    charged = float(sample(way, WORK, work, flags=["--sample"]).stdout)
    found = stacks()
    assert time_in(found, "[kernel]") / sum(found.values()) == pytest.approx(charged, abs=0.1)


@only("unprivileged", "timer")
@measured
def test_time_in_switching_threads_is_counted(way):
    sample(way, WORK, "switches")
    found = stacks()
    assert sum(found.values()) > 925 and time_in(found, "light") == about(200)


@only("perf_event")
@measured
def test_time_that_privileged_samples_miss_in_switches_is_counted_as_lost(way):
    """The kernel stops its sampling clock to switch to another process. Up to a tenth and 8 samples go unremarked."""
    sample(way, WORK, "switches")
    assert sum(stacks().values()) + 4 * problems("trace.lapse").get("lost_samples", 0) >= 1000 - 100 - 4 * 9


@only("perf_event", "timer")
@measured
def test_time_in_the_kernel_is_under_the_function_that_entered_it_at_any_rate(way):
    sample(way, WORK, "by_turns", flags=["--sample=97"])
    found = stacks()
    assert time_in(found, "[kernel]") == about(280) and time_in(found, "light") == about(380)
    assert time_in(found, "light", "[kernel]") < 0.1 * time_in(found, "light")


@measured
def test_killed_program_keeps_its_samples(way):
    sample(way, WORK, "killed", status=128 + signal.SIGKILL)
    assert time_in(stacks(), "_start", "killed", "light") == about(100)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the code is x86-64's")
def test_generated_code_is_named_as_it_was_at_the_time(way):
    sample_in_step(way, WORK, "generated")
    found = stacks()
    check_callers(found, "_start", "generated", "compiled loop 1")
    check_callers(found, "_start", "generated", "compiled loop 2")


PYTHON = """
import os, time
def inner(): return sum([i * i for i in range(10000)])
def outer():
    end = time.process_time() + 0.1
    while time.process_time() < end: inner()
outer()
input("py::inner:<string>\\n")
os.unlink(f"/tmp/perf-{os.getpid()}.map")
"""


def test_python_functions_are_among_the_interpreters(way):
    sample_in_step(way, peer("data") / "bin/python3.12", "-X", "perf", "-c", PYTHON)
    check_callers(stacks(), "_start", "py::<module>:<string>", "py::outer:<string>", "py::inner:<string>")
