"""Memory doesn't follow an import's events, and running out of it is an error."""
import json
import random
from pathlib import Path

import packets
import pytest
from harness import LAPSE, counts, lapse, problems, program, report, rows, run, unsanitized


def save(events):
    Path("trace.json").write_text("[" + ",".join(events) + "]")
    return "trace.json"


def limited(mib, *arguments, **options):
    return run("prlimit", "--core=0", f"--as={mib << 20}", LAPSE, *arguments, **options)


def shuffled(count, text):
    """Of every kind that is paired, and more than one run of the sort holds."""
    events = []
    for i in range(count):
        events += [
            f'{{"ph":"B","name":"outer","tid":{i % 3},"ts":{10 * i},"args":{{"text":"{text}"}}}}',
            f'{{"ph":"X","name":"inner","tid":{i % 3},"ts":{10 * i},"dur":2}}',
            f'{{"ph":"E","tid":{i % 3},"ts":{10 * i + 5}}}',
            *(f'{{"ph":"{phase}","name":"async","id":{i},"ts":{10 * i + at}}}' for phase, at in zip("bsef", range(4))),
        ]
    random.Random(1).shuffle(events)
    return save(events)


def test_events_in_any_order_are_sorted_through_temporary_files():
    trace = shuffled(20000, "x" * 400)
    assert {name: (row["count"], row["self_ns"]) for name, row in rows(trace).items()} == {
        "outer": (20000, 20000 * 3000),
        "inner": (20000, 20000 * 2000),
        "async": (20000, 20000 * 2000),
    }
    assert [(row["count"], row["max_ns"]) for row in report(trace, "--view", "flows")["flows"]] == [(20000, 2000)]
    assert problems(trace) == {}
    assert "TMPDIR" in lapse("report", trace, env={"TMPDIR": "/nowhere"}, status=2).stderr


@unsanitized
def test_file_larger_than_the_memory_is_read():
    found = json.loads(limited(64, "report", shuffled(2500, "x" * 40000), "--format", "json").stdout)
    assert [row["count"] for row in found["scopes"]] == [2500] * 3


def many_names():
    return save(f'{{"ph":"X","name":"{i:0200}","ts":{i},"dur":1}}' for i in range(60000))


@unsanitized
@pytest.mark.parametrize("native", [False, True])
def test_program_that_runs_out_of_memory_says_so(native):
    trace = many_names()
    if native:
        lapse("export", trace, "-o", trace := "trace.lapse")
    for mib, command in (24, "report"), (32, "view"), (40, "export"):
        result = limited(mib, command, trace, *(() if command == "report" else ("-o", "out.json")), status=2)
        assert "out of memory" in result.stderr and not Path("out.json").exists()
    assert len(counts(trace)) == 60000


@unsanitized
def test_no_limit_ends_the_program_with_a_signal():
    """Which allocation fails, a large one or the smallest, depends on the limit."""
    lapse("export", many_names(), "-o", "trace.lapse")
    for mib in range(20, 76, 4):
        result = limited(mib, "report", "trace.lapse", "--view", "tree", status=None)
        assert (result.returncode, "out of memory" in result.stderr) in [(0, False), (2, True)]


@unsanitized
def test_library_that_runs_out_of_memory_returns_an_error_and_frees_what_it_took():
    trace = many_names()
    said = [
        run(program("library_limited"), trace, "summary", mib).stdout.splitlines() for mib in (30, 60, 90, 120, 2000)
    ]
    assert said[0] == said[1] == ["no memory"] * 2 and said[-1] == ["done"] * 2
    assert {line for lines in said for line in lines} == {"no memory", "done"}


def long_value():
    return save(['{"ph":"X","name":"a","ts":0,"dur":1,"args":{"text":"%s"}}' % ("x" * (34 << 20))])


def expanding_packet():
    Path("large.pftrace").write_bytes(
        packets.trace(
            packets.thread(1, 1, 1, "main"), packets.deflated(packets.event(1, packets.INSTANT, 1, "x" * (40 << 20)))
        )
    )
    return "large.pftrace"


def deep_stack():
    run(program("library_deep"), env={"LAPSE_OUTPUT": "deep.lapse"})
    return "deep.lapse"


@unsanitized
@pytest.mark.parametrize("make", [long_value, expanding_packet, deep_stack])
def test_library_returns_an_error_where_one_step_needs_too_much(make):
    trace = make()
    said = [
        run(program("library_limited"), trace, "summary", mib).stdout.splitlines()
        for mib in (45, 65, 85, 120, 170, 4000)
    ]
    assert said[0] == ["no memory"] * 2 and said[-1] == ["done"] * 2
    assert {line for lines in said for line in lines} == {"no memory", "done"}
