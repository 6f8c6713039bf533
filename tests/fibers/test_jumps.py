"""Scopes in fibers and coroutines get their true ends, and one that a longjmp skips adopts nothing."""
import signal
from pathlib import Path

import pytest
from building import LINKED
from harness import ROOT, counts, info, lapse, paths, problems, program, record, report, run, sql, unsanitized

# The sanitizers keep a function's variables off its stack, or lose track of a stack that is switched.
pytestmark = unsanitized

JUMPS = program("fibers_jumps")
STEP = "job;named;work [suffix];step"


def each_job(count, steps):
    return {"job": count, "named": count, "work [suffix]": count, "step": steps}


@pytest.mark.parametrize("is_backwards", [0, 1])
def test_scopes_of_unnamed_fibers_get_their_true_ends(is_backwards):
    trace = record(JUMPS, "unnamed", is_backwards)
    assert (counts(trace), problems(trace)) == ({**each_job(3, 6), "resume": 9}, {})


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_scopes_of_coroutines_get_their_true_ends(compiler, level):
    source = Path(__file__).parent / "guests/coroutines.cpp"
    run(compiler, "-std=c++20", level, "-Wall", "-Werror", "-I", ROOT / "include", source, *LINKED, "-o", "tasks")
    trace = record("./tasks")
    assert (counts(trace), problems(trace)) == ({"fetch": 2, "first": 1, "second": 1, "resume": 4}, {})


@pytest.mark.parametrize("moves_between_threads", [0, 1])
def test_named_fiber_is_a_track_on_which_its_scopes_nest(moves_between_threads):
    trace = record(JUMPS, "named", 2, moves_between_threads)
    assert paths(trace) == {"resume": 9, "job": 3, "job;named": 3, "job;named;work [suffix]": 3, STEP: 6}
    assert [counts(trace, "--thread", f"f{number}") for number in range(3)] == [each_job(1, 2)] * 3
    assert problems(trace) == {}


def test_kill_shows_what_each_fiber_had_open():
    lapse("record", JUMPS, "named_and_killed", status=128 + signal.SIGKILL)
    stacks = report("trace.lapse", "--view", "stacks")["stacks"]
    assert sorted((row["thread"], row["depth"], row["name"]) for row in stacks) == [
        (f"f{number}", depth, name) for number in range(3) for depth, name in enumerate(STEP.split(";"))
    ]


def test_fibers_go_on_in_the_child_of_a_fork():
    trace = record(JUMPS, "named_and_forked")
    assert (counts(trace), problems(trace)) == ({**each_job(3, 6 + 3), "resume": 9 + 6}, {})
    assert counts(trace, "--thread", "f1")["step"] == 2 + 1


def test_fibers_get_their_ends_in_a_pause():
    trace = record(JUMPS, "named_and_paused")
    assert (counts(trace), problems(trace)) == ({**each_job(3, 6), "resume": 9}, {})


def test_ring_keeps_each_fibers_open_scopes():
    trace = record(JUMPS, "named", 20000, 0, flags=["--ring", "128K"])
    assert problems(trace).keys() == {"overwritten_events"}
    assert paths(trace).keys() == {"resume", "job", "job;named", "job;named;work [suffix]", STEP}
    assert counts(trace)["job"] == 3


def test_destroyed_fibers_give_back_their_lanes():
    run(JUMPS, "many_in_turn", 12000, env={"LAPSE_OUTPUT": "trace.lapse"})
    assert counts("trace.lapse") == {"brief": 12000} and len(info("trace.lapse")["threads"]) == 12000
    assert sum(file.stat().st_size for file in Path("trace.lapse").iterdir()) < 2 << 20


def test_fiber_on_two_threads_or_destroyed_twice_is_counted():
    trace = record(JUMPS, "misused")
    assert (paths(trace), problems(trace)) == ({"first": 1, "second": 1}, {"bad_handles": 2})


@pytest.mark.parametrize("on_a_thread", [0, 1])
def test_scopes_after_a_longjmp_are_no_children_of_the_skipped_ones(on_a_thread):
    trace = record(JUMPS, "jumps", 0, on_a_thread)
    assert paths(trace) == {"serve": 1, "serve;parse": 3, "serve;parse;fail": 3, "serve;reply": 3, "after": 1}
    assert problems(trace) == {"open_scopes": 6}


@pytest.mark.parametrize("on_a_thread", [0, 1])
def test_scopes_skipped_far_below_are_let_go_when_the_one_around_them_ends(on_a_thread):
    trace = record(JUMPS, "jumps", 1, on_a_thread)
    assert sql(trace, "SELECT depth FROM scopes WHERE name = 'after'") == [(0,)]
    assert counts(trace) == {"serve": 1, "parse": 0, "fail": 0, "reply": 3, "after": 1}


def test_function_called_again_after_a_longjmp_is_no_child_of_itself():
    trace = record(JUMPS, "retries")
    assert paths(trace) == {"serve": 1, "serve;parse": 3, "serve;parse;fail": 3}
