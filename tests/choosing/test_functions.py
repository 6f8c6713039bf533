"""`lapse record --functions`, on programs that each compiler has given hooks."""
import functools
from pathlib import Path

import pytest
from building import LINKED, need
from harness import LIBDIR, ROOT, counts, lapse, paths, problems, qualified, record, report, rows, run, sql, unsanitized
from nvtx_guests import real_headers

pytestmark = unsanitized  # the library that is preloaded would bring a sanitizer's runtime too late
GUESTS = Path(__file__).parent / "guests"
HOOKS = "-finstrument-functions"
BUILDS = {
    "gcc": ("gcc", "-O2", HOOKS, "-D_FORTIFY_SOURCE=2"),
    "gcc-O0": ("gcc", "-O0", HOOKS, "-no-pie"),
    "clang": ("clang", "-O2", HOOKS),
    "clang-late": ("clang", "-O2", "-finstrument-functions-after-inlining"),
}
each_build = pytest.mark.parametrize("build", BUILDS)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    @functools.cache
    def compiled(build="gcc"):
        need(BUILDS[build][0])
        path = tmp_path_factory.mktemp(build) / "plain"
        run(*BUILDS[build], "-g", GUESTS / "plain.c", "-o", path, "-pthread", "-ldl")
        return path

    return compiled


def traced(*command, flags=(), **options):
    return record(*command, flags=("--functions", *flags), **options)


def under(prefix, trace):
    """The paths below `prefix`, of a trace that has no problem."""
    assert problems(trace) == {}
    return {path.removeprefix(prefix + ";"): n for path, n in paths(trace).items() if not prefix.startswith(path)}


TREE = {
    "worker": 1,
    "worker;leaf": 50000,
    "large": 10,
    "large;leaf": 10,
    "recurse": 10,
    "recurse;recurse": 10,
    "recurse;recurse;recurse": 10,
    "compare": 1,
    "nap": 1,
}


@each_build
def test_every_call_is_a_scope_with_its_name_and_place(plain, build):
    trace = traced(plain(build), "tree")
    assert under("main;tree", trace) == TREE
    assert rows(trace)["functions/nap"]["total_ns"] >= 25e6
    [(file, line)] = sql(trace, "SELECT file, line FROM scopes WHERE name = 'nap'")
    assert "void nap(" in Path(file).read_text().splitlines()[line - 1]


@each_build
def test_longjmp_ends_the_calls_that_it_leaves(plain, build):
    trace = traced(plain(build), "jumps")
    again = "returns_after_jump"
    assert under("main;jumps", trace) == {
        "jumper": 21,
        "jumper;jumper": 20,
        "jumper;jumper;jumper": 20,
        "leaf": 11,
        "large": 5,
        "large;leaf": 5,
        **{";".join([again] * depth): 1 for depth in (1, 2, 3)},
    }
    assert rows(trace)["functions/jumps"]["self_ns"] >= 100e6


@each_build
@pytest.mark.parametrize("stack", [(), ("heap",), ("frame",)])
def test_signal_handler_is_a_child_of_what_it_interrupts(plain, build, stack):
    assert under("main;signals", traced(plain(build), "signals", *stack)) == {
        "raiser": 6,
        "raiser;handler": 6,
        "raiser;handler;leaf": 6,
        "raiser;large": 3,
        "raiser;large;leaf": 3,
        "leaf": 3,
    }


def test_handler_that_interrupts_the_recorder_is_kept(plain):
    handled, looped = map(int, lapse("record", "--functions", plain(), "interrupts").stdout.split())
    found = {name.removeprefix("functions/"): count for name, count in counts("trace.lapse").items()}
    assert found == dict(main=1, interrupts=1, recurse=looped, handler=handled, leaf=handled)
    assert paths("trace.lapse", "--exclude-name", "recurse")["main;interrupts;handler;leaf"] == handled
    assert problems("trace.lapse") == {}


@pytest.mark.parametrize("compiler, hooks", [("g++", HOOKS), ("clang++", HOOKS), ("clang++", BUILDS["clang-late"][2])])
def test_exceptions_annotations_and_pauses_leave_a_true_tree(compiler, hooks):
    need(compiler)
    run(compiler, "-O2", hooks, "-I", ROOT / "include", GUESTS / "throwing.cpp", *LINKED, "-o", "throwing")
    trace = traced("./throwing")
    inlined = {"annotated;pushed;inlined": 2, "annotated;pushed;inlined;leaf": 2}
    assert {path.replace("app::", ""): count for path, count in under("main", trace).items()} == {
        "catcher": 1,
        "catcher;middle": 6,
        "catcher;middle;attempt": 6,
        "catcher;middle;attempt;thrower<int>": 6,
        "catcher;middle;Guard::~Guard": 6,
        "catcher;middle;Guard::~Guard;leaf": 6,
        "catcher;bare": 6,
        "catcher;bare;thrower<int>": 6,
        "catcher;large": 4,
        "catcher;recovered": 4,
        "catcher;recovered;leaf": 4,
        "annotated": 1,
        "annotated;pushed": 1,
        **(inlined if hooks == HOOKS else {"annotated;pushed;leaf": 2}),
    }
    assert paths("snapshot.lapse") == paths(trace)


def test_injected_nvtx_nests_with_functions():
    source = """#include <nvtx3/nvToolsExt.h>
        __attribute__((noinline)) void work(void) { nvtxRangePushA("inner"); nvtxRangePop(); }
        int main(void) { nvtxRangePushA("outer"); work(); nvtxRangePop(); }"""
    run("gcc", HOOKS, "-I", real_headers(), "-xc", "-", "-o", "ranges", "-ldl", input=source)
    assert under("main", traced("./ranges")) == {"outer": 1, "outer;work": 1, "outer;work;inner": 1}


def test_plugins_that_reuse_an_address_keep_their_own_names(plain):
    for name in "first", "other":
        source = f"static void {name}(void) {{}} void entry(void) {{ {name}(); }}"
        run("gcc", HOOKS, "-shared", "-fPIC", "-xc", "-", "-o", f"{name}.so", input=source)
    addresses = lapse("record", "--functions", plain(), "plugins", *["first.so", "other.so"] * 3).stdout.split()
    assert len(set(addresses)) < len(addresses)
    assert under("main;plugins", "trace.lapse") == {"entry": 6, "entry;first": 3, "entry;other": 3}


def test_suspended_coroutine_is_not_taken_for_one_that_was_left(plain):
    trace = traced(plain(), "coroutines")
    assert rows(trace)["functions/coroutine"]["total_ns"] >= 25e6
    assert (counts(trace)["functions/leaf"], problems(trace)) == (2, {})


def test_child_of_a_fork_records_its_own_calls(plain):
    assert under("main", traced("sh", "-c", f"{plain()} forks")) == {
        "forks": 1,
        "forks;recurse": 1,
        "forks;leaf": 1,
        "recurse": 10,
        "leaf": 1,
    }


@pytest.mark.parametrize("flags", [(), ("--ring", "16K"), ("--min-duration", "1h")])
def test_kill_leaves_the_open_calls_named(plain, flags):
    trace = traced(plain(), "killed", flags=flags, status=137)
    assert {row["name"] for row in report(trace, "--view", "stacks")["stacks"]} == {"main", "killed", "fatal"}


def test_filters_and_the_capture_range_take_names_of_functions(plain):
    trace = traced(plain(), "tree", flags=("--exclude-name", "functions/rec*", "--exclude-name", "large"))
    assert under("main;tree", trace) == {"worker": 1, "worker;leaf": 50000, "leaf": 10, "compare": 1, "nap": 1}
    assert paths(traced(plain(), "tree", flags=("--capture-range", "large"))) == {"large": 10, "large;leaf": 10}
    trace = traced(plain(), "tree", flags=("--min-duration", "20ms"))
    short = {qualified(row): row["short_calls"] for row in report(trace)["left_out"]["names"]}
    assert short["functions/leaf"] + counts(trace).get("functions/leaf", 0) == 50010
    assert "main;tree;nap" in paths(trace)


@pytest.mark.parametrize("build", ["gcc", "clang-late"])
@pytest.mark.parametrize("scenario", ["tree", "jumps", "signals", "forks"])
def test_short_calls_are_counted_exactly_across_jumps_and_signals(plain, build, scenario):
    whole = traced(plain(build), scenario, trace="whole.lapse")
    assert paths(traced(plain(build), scenario, flags=("--min-duration", "1ns"))) == paths(whole)
    trace = traced(plain(build), scenario, flags=("--min-duration", "1h"))
    assert {qualified(row): row["short_calls"] for row in report(trace)["left_out"]["names"]} == counts(whole)


def test_rule_takes_the_name_of_a_function(plain):
    flags = "--ring", "1M", "--snapshot-when", "nap>20ms", "--min-duration", "1ms"
    traced(plain(), "tree", flags=flags)
    assert "main;tree;nap" in paths("trace.snapshot-1.lapse")


def test_functions_with_no_name_are_shown_as_addresses(plain):
    [address] = [int(line.split()[0], 16) for line in run("nm", plain()).stdout.splitlines() if line.endswith(" leaf")]
    run("strip", "--remove-section=.note.gnu.build-id", plain(), "-o", "stripped")
    assert counts(traced("./stripped", "forks"))[f"functions/stripped+{address:#x}"] == 2
    run(plain(), "forks", env={"LAPSE_OUTPUT": "alone.lapse", "LD_PRELOAD": str(LIBDIR / "liblapse-functions.so")})
    assert counts("alone.lapse")[f"functions/plain+{address:#x}"] == 2


def test_program_without_hooks_is_told_the_flag(plain):
    assert "Build it with -finstrument-functions" in lapse("record", "--functions", "true").stderr
    assert "-finstrument" not in lapse("record", "--functions", plain(), "forks").stderr
