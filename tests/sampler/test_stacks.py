"""Samples of optimised programs have whole stacks, whichever way they are taken."""
import platform
import shutil
import signal
from pathlib import Path

import pytest
from harness import ROOT, isolated, problems, program, report, sql
from sampling import WORK, about, functions, only, sample, stacks, time_in


def line_of(text, name):
    lines = (ROOT / "tests/sampler/guests" / name).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@only("perf_event", "unprivileged", "timer")
def test_functions_get_their_time_with_whole_stacks_and_lines(way):
    sample(way, WORK, "shares")
    found, rows = stacks(), functions()
    assert time_in(found, "_start", "__libc_start_main", "main", "shares", "heavy", "spin") == about(300)
    assert time_in(found, "_start", "__libc_start_main", "main", "shares", "light", "spin") == about(100)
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
    assert time_in(found, "qsort_r", "geometry::Order<int>::compare", "spin") == about(100)
    assert time_in(found, "[cut]", "spin") == 0
    assert "libstdc++.so.6" in {row["module"][:14] for row in functions().values() if row["module"]}


def test_threads_forks_and_execs_are_followed(way):
    sample(way, "sh", "-c", '"$0" family; true', WORK)
    found = stacks()
    assert time_in(stacks("--thread", "worker"), "run_thread", "in_thread") > 0
    assert time_in(found, "run_thread", "in_thread") == about(100)
    assert time_in(found, "_start", "family", "in_child") == about(100)
    assert time_in(found, "_start", "brief", "light") == about(100)
    query = """SELECT count(DISTINCT process_id), count(DISTINCT processes.pid) FROM samples
               JOIN threads ON threads.id = thread_id JOIN processes ON processes.id = process_id
               WHERE samples.name = 'spin'"""
    assert sql("trace.lapse", query) == [(3, 2)]


@pytest.mark.parametrize("namespace", [(), ("--pid", "--fork", "--mount-proc")], ids=["", "pid namespace"])
def test_plugins_that_share_an_address_keep_their_own_names(way, namespace):
    plugins = program("sampler_first.so"), program("sampler_second.so")
    sample(way, *(isolated(*namespace) if namespace else ()), WORK, "plugins", *plugins)
    found = stacks()
    assert time_in(found, "_start", "plugins", "run", "in_first_plugin") == about(100)
    assert time_in(found, "_start", "plugins", "run", "in_second_plugin") == about(100)


def test_program_that_is_replaced_as_it_runs_keeps_its_names(way):
    shutil.copy(WORK, "app")
    shutil.copy(program("sampler_manners"), "other")
    sample(way, "./app", "replaced", "other")
    assert time_in(stacks(), "_start", "replaced", "light") == about(100)
    assert functions()["light"]["module"] == "app" and not Path("other").exists()


def test_stacks_pass_through_the_vdso(way):
    sample(way, WORK, "clocks")
    assert time_in(stacks(), "_start", "clocks") == about(100)
    assert sql("trace.lapse", "SELECT count(*) > 0 FROM functions WHERE module = '[vdso]'") == [(1,)]


def test_stacks_pass_through_a_signal_frame(way):
    sample(way, WORK, "signalled")
    assert time_in(stacks(), "_start", "signalled", "handle", "in_handler") == about(100)


def test_stack_that_is_too_deep_is_marked_and_counted(way):
    sample(way, WORK, "deep")
    found = stacks()
    assert time_in(found, "[cut]", "descend", "descend", "light") == about(100) and time_in(found, "main", "light") == 0
    assert problems("trace.lapse")["cut_stacks"] >= functions()["light"]["total_samples"]


def test_fiber_with_a_tiny_stack_is_sampled(way):
    sample(way, WORK, "fiber")
    assert time_in(stacks(), "run_fiber", "in_fiber") == about(100)


@only("perf_event", "unprivileged", "timer")
def test_time_in_the_kernel_keeps_its_share(way):
    sample(way, WORK, "system_calls")
    found = stacks()
    assert time_in(found, "[kernel]") == about(300) and time_in(found, "light") == about(100)


def test_killed_program_keeps_its_samples(way):
    sample(way, WORK, "killed", status=128 + signal.SIGKILL)
    assert time_in(stacks(), "_start", "killed", "light") == about(100)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the code is x86-64's")
def test_generated_code_is_named_as_it_was_at_the_time(way):
    Path(sample(way, WORK, "generated").stdout.strip()).unlink()
    found = stacks()
    assert time_in(found, "_start", "generated", "compiled loop 1") == about(100)
    assert time_in(found, "_start", "generated", "compiled loop 2") == about(100)
