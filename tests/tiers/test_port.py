"""The small tiers on a scripted port, built for this machine with AddressSanitizer and UndefinedBehaviorSanitizer."""
import random
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from building import STRICT, build
from harness import ROOT, counts, lapse, marks, problems, report, rows, run, unsanitized

pytestmark = unsanitized

SANITIZERS = "address,undefined"
MAGIC = b"\x89LPS"


@pytest.fixture(scope="module", params=["core", "heap"])
def guest(request, tmp_path_factory):
    folder = build(
        tmp_path_factory.mktemp(request.param),
        f"LAPSE_TIER={request.param}",
        "LAPSE_WERROR=ON",
        f"LAPSE_SANITIZE={SANITIZERS}",
        "CMAKE_BUILD_TYPE=Debug",
    )
    run(
        "cc",
        *STRICT,
        f"-fsanitize={SANITIZERS}",
        "-I",
        ROOT / "include",
        Path(__file__).parent / "guests/scripted.c",
        folder / "lib/liblapse.a",
        "-o",
        folder / "scripted",
    )
    return folder / "scripted"


def attempt(guest, steps, bits=32, buffer=8192, block=256, sink="serial"):
    return subprocess.run(
        [guest, str(bits), str(buffer), str(block), sink],
        input="\n".join(steps).encode(),
        capture_output=True,
        timeout=60,
    )


def play(guest, steps, **options):
    result = attempt(guest, steps, **options)
    assert result.returncode == 0, result.stderr.decode()
    Path("trace.bin").write_bytes(result.stdout)
    return Path("trace.bin")


def figures(trace):
    return {row["name"]: (row["count"], row["open"], row["sum_ns"]) for row in report(trace)["scopes"]}


def blocks(trace):
    return [MAGIC + rest for rest in trace.read_bytes().split(MAGIC)[1:]]


def random_steps(seed):
    """Three contexts that take turns, on a counter of 8 bits; and what a report of them must say."""
    chance = random.Random(seed)
    steps, stacks, context, now = [], defaultdict(list), 0, 0
    durations, marked = defaultdict(list), Counter()
    for _ in range(4000):
        wait = chance.choice((0, 1, 40, 255))
        now += wait
        steps += [f"wait {wait}", "poll"]
        stack, choice = stacks[context], chance.random()
        if choice < 0.15:
            context = chance.choice((0, 7, 31))
            steps.append(f"context {context}")
        elif choice < 0.25:
            steps.append(f"mark m{context}")
            marked[f"m{context}"] += 1
        elif stack and (choice < 0.65 or len(stack) == 10):
            name, start, step = stack.pop()
            durations[name].append(now - start)
            steps.append(step)
        elif choice < 0.85:
            site = chance.randrange(40)
            stack.append((f"site {site}", now, "end"))
            steps.append(f"begin {site}")
        else:
            name = "p" * chance.choice((1, 9, 64))
            stack.append((name, now, "pop"))
            steps.append(f"push {name}")
    left_open = Counter(name for stack in stacks.values() for name, _, _ in stack)
    names = durations.keys() | left_open.keys()
    return steps, {name: (len(durations[name]), left_open[name], 1000 * sum(durations[name])) for name in names}, marked


@pytest.mark.parametrize("seed,block", [(1, 256), (2, 256), (3, 512), (4, 16384)])
def test_random_events_agree_with_a_naive_model(guest, seed, block):
    steps, expected, marked = random_steps(seed)
    trace = play(guest, steps + ["stop"], bits=8, buffer=65536, block=block)
    assert figures(trace) == expected
    assert marks(trace) == marked
    assert problems(trace).keys() <= {"open_scopes"}


@pytest.mark.parametrize("bits", [16, 24, 32, 64])
def test_wrapping_counter_gives_true_times(guest, bits):
    step = min(2**bits - 1, 2**40)
    trace = play(guest, [f"wait {step}", "push long"] + [f"wait {step}", "poll"] * 10 + ["pop", "stop"], bits=bits)
    assert figures(trace) == {"long": (1, 0, 10 * step * 1000)}


def test_dump_of_a_running_program_has_every_event_and_the_open_scopes(guest):
    trace = play(guest, ["push outer"] + ["begin 1", "wait 2", "end"] * 200 + ["dump"], sink="memory")
    assert figures(trace) == {"outer": (0, 1, 0), "site 1": (200, 0, 400_000)}
    assert problems(trace) == {"open_scopes": 1}


def test_overwritten_buffer_keeps_the_scopes_that_another_context_has_open(guest):
    busy = ["context 1"] + ["begin 1", "wait 2", "end"] * 5000 + ["context 0"]
    trace = play(guest, ["push outer", "begin 2"] + busy + ["end", "pop", "dump"], sink="memory", buffer=2048)
    kept = figures(trace)
    assert kept["outer"] == kept["site 2"] == (1, 0, 10_000_000)
    assert 50 < kept["site 1"][0] < 200 and kept["site 1"][2] == 2000 * kept["site 1"][0]
    assert problems(trace) == {"overwritten_events": 5000 - kept["site 1"][0]}


def test_blocks_lost_on_the_wire_are_counted_exactly(guest):
    trace = play(guest, ["push outer"] + ["mark tick", "wait 1"] * 1000 + ["pop", "stop"])
    sent = blocks(trace)
    trace.write_bytes(
        b"boot log\r\n".join(
            block for index, block in enumerate(sent) if index % 9 not in (0, 1) or index == len(sent) - 1
        )
    )
    assert marks(trace)["tick"] + problems(trace)["dropped_events"] == 1000
    assert figures(trace) == {"outer": (1, 0, 1_000_000)}


def test_flush_sends_a_block_that_is_not_full_and_only_once(guest):
    once = play(guest, ["mark a", "flush"]).read_bytes()
    assert play(guest, ["mark a", "flush", "flush", "mark unsent"]).read_bytes() == once
    assert marks("trace.bin") == {"a": 1}


def test_counters_keep_their_values(guest):
    trace = play(guest, ["add 2", "set 9", "set 7"] * 100 + ["stop"])
    assert {row["name"]: row["last"] for row in report(trace, "--view", "counters")["counters"]} == {
        "sum": 200,
        "level": 7,
    }


@pytest.mark.parametrize("begin,end", [("push site 1", "pop"), ("begin 1", "end")])
def test_scopes_past_the_limit_are_counted_and_spoil_no_other(guest, begin, end):
    trace = play(guest, ["push outer"] + [begin] * 40 + ["wait 1"] + [end] * 40 + ["wait 5", "pop", "stop"])
    assert figures(trace) == {"outer": (1, 0, 6000), "site 1": (31, 0, 31_000)}
    assert problems(trace) == {"dropped_events": 9}


def test_contexts_past_the_limit_are_counted(guest):
    trace = play(guest, [step for context in range(20) for step in (f"context {context}", "push a", "pop")] + ["stop"])
    assert counts(trace) == {"a": 16}
    assert problems(trace) == {"dropped_events": 4}


def test_sites_that_the_buffer_has_no_room_to_name_are_counted(guest):
    trace = play(guest, [step for site in range(100) for step in (f"begin {site}", "end")] + ["stop"], buffer=1104)
    assert 10 < len(counts(trace)) == 100 - problems(trace)["dropped_events"] < 20


def test_events_from_inside_the_port_are_counted(guest):
    result = attempt(guest, ["port-records 1"] + ["mark tick"] * 100 + ["port-records 0", "stop"])
    Path("trace.bin").write_bytes(result.stdout)
    assert marks("trace.bin") == {"tick": 100}
    assert problems("trace.bin") == {"dropped_events": result.stderr.count(b"written")}


@pytest.mark.parametrize("ending, sink", [("stop", "serial"), ("dump", "memory")])
def test_time_in_a_pause_is_nobodys(guest, ending, sink):
    pause = ["push a", "wait 1", "disable", "disable", "wait 10", "enable", "wait 2", "pop"]
    trace = play(guest, pause * 70 + ["push b", "wait 4", "pop", ending], sink=sink)
    found = {name: (row["total_ns"], row["self_ns"], row["clipped"]) for name, row in rows(trace).items()}
    assert found == {"a": (70 * 13_000, 70 * 3000, 70), "b": (4000, 4000, 0)}
    assert report(trace)["gaps"]["paused_ns"] == 70 * 10_000 and problems(trace) == {}


def test_time_in_a_dropped_scope_is_nobodys(guest):
    deepest = ["push inner", "wait 1", "push dropped", "wait 10", "pop", "wait 2", "pop"]
    inner = rows(play(guest, ["push outer"] * 31 + deepest + ["pop"] * 31 + ["stop"]))["inner"]
    assert (inner["total_ns"], inner["self_ns"], inner["clipped"]) == (13_000, 3000, 1)


def test_pause_keeps_pushes_and_pops_matched(guest):
    trace = play(
        guest,
        [
            "push a",
            "disable",
            "push b",
            "mark b",
            "enable",
            "wait 1",
            "pop",
            "wait 1",
            "disable",
            "pop",
            "stop",
            "mark late",
            "pop",
        ],
    )
    assert figures(trace) == {"a": (1, 0, 2000)}
    assert marks(trace) == {} and problems(trace) == {}


def test_scope_skipped_by_longjmp_stays_open_and_takes_no_room(guest):
    trace = play(guest, ["skip"] * 50 + ["stop"])
    assert figures(trace) == {"skip_a_scope (outer)": (50, 0, 0), "skipped": (0, 50, 0)}


def test_stray_pop_is_counted(guest):
    trace = play(guest, ["pop", "push a", "pop", "stop"])
    assert counts(trace) == {"a": 1}
    assert problems(trace) == {"unmatched_ends": 1}


def test_wide_and_null_names_are_recorded(guest):
    trace = play(guest, ["wide", "context 1", "null", "stop"])
    assert counts(trace) == {"é€😀": 1, "": 1}
    assert marks(trace) == {"a\ufffd\ufffd": 1, "": 2}
    assert counts(trace, "--thread", "tâche") == {"é€😀": 1}


def test_long_names_are_cut_between_characters_and_counted(guest):
    trace = play(guest, ["name " + "n" * 40, "push " + "€" * 1000, "pop", "stop"])
    assert counts(trace, "--thread", "n" * 15) == {"€" * 21: 1}
    assert list(problems(trace).values()) == [2]
    assert "n" * 16 not in lapse("report", trace, "--by", "thread").stdout


@pytest.mark.parametrize("options", [{"bits": 7}, {"bits": 65}, {"block": 248}, {"block": 260}, {"buffer": 847}])
def test_unusable_port_is_refused(guest, options):
    assert attempt(guest, [], **options).returncode == 22
