"""Every filter, with every view and export.

The trace has two halves, each with one of every kind of event. They differ in all that a filter can ask about, and
each name says which half it is of. So an output must keep all its "hit" names under any filter, and no "miss" name."""
import gzip
import re
from pathlib import Path

import pytest
import sampled
import written
from harness import lapse

US = 1000
LATER = 1000 * US


def write_half(process, sampler, half, start, step, key):
    """`step` sets the lengths. No call of the "miss" half takes 20 us, and none of the "hit" half takes less."""
    process.category(1, f"of {key}", key)
    tags = dict(domain=key, category=1, fields={"key": key})
    thread = process.thread(name=f"thread {key}", at=start).usage(start)
    now = iter(range(start, start + 1000 * step, step)).__next__
    thread.begin(now(), f"{half}_outer", **tags).mark(now(), f"{half}_mark", **tags)
    thread.add(now(), f"{half}_counter", 1, **tags).resource(now(), f"{half}_resource", 1, 1, **tags)
    thread.range_start(now(), f"{half}_range", 1, **tags).range_end(now(), 1)
    thread.flow_start(now(), f"{half}_flow", process.pid, **tags).flow_end(now(), process.pid)
    for lock_step in "acquire", "success", "releasing":
        thread.lock(now(), f"{half}_lock", lock_step, **tags)
    thread.span_new(now(), f"{half}_span", 2, **tags).span_enter(now(), f"{half}_span", 2, **tags).end(now())
    thread.span_close(now(), 2)
    for length in 1, 1, 1, 1, 1, 9:
        thread.begin(now(), f"{half}_scope", **tags)
        sampler.add(thread.now + 1, f"{half}_function", pid=process.pid, program=key)
        end = [now() for _ in range(length)][-1]
        thread.usage(end, blocked=(length - 1) * step).end(end)
    thread.end(now()).begin(now(), f"{half}_outer", **tags).begin(now(), f"{half}_open", **tags)
    thread.mark(now(), f"{half}_mark", **tags)


def two_halves():
    trace = written.Trace("app", status=0)
    sampler = sampled.Sampler(trace, period=100)
    write_half(trace.process(pid=100, command="one", rank=0), sampler, "miss", 0, US // 4, "one")
    write_half(trace.process(pid=200, command="two", rank=1), sampler, "hit", LATER, 25 * US, "two")
    return trace


def choices(command, flag):
    """What the program itself offers, so that a new view or format is tested too."""
    return re.search(r"takes (\S+),", lapse(command, flag, "?", status=2).stderr)[1].split("|")


OUTPUTS = {
    **{view: ("report", "--view", view) for view in choices("report", "--view")},
    **{f"{view} json": ("report", "--view", view, "--format", "json") for view in choices("report", "--view")},
    **{f"export {form}": ("export", "--format", form, "-o", "out") for form in choices("export", "--format")},
    "bottom-up": ("report", "--view", "tree", "--bottom-up"),
    "by rank": ("report", "--by", "rank"),
    "grouped": ("report", "--group-by", "key"),
    "histogram": ("report", "--histogram", "*_scope"),
    "usd": ("report", "--format", "usd"),
    "info": ("info",),
    "diff": ("diff", "--format", "json", "trace.lapse"),
    "page": ("view", "-o", "out"),
}

FILTERS = {
    "--name": "hit_*",
    "--exclude-name": "miss_*",
    "--domain": "two",
    "--category": "of two",
    "--thread": "thread two",
    "--process": "rank:1",
    "--inside": "hit_outer",
    "--where": "key=two",
    "--longer-than": "20us",
    "--from": "999us",
    "--last": "1500us",
    "--to": "999us",
    "--rename": "^miss=>hit",
}


KINDS = "outer|mark|counter|resource|range|flow|lock|span|scope|open|function"

# The kinds that a filter does not divide, by design. docs/reports.md and docs/sampling.md say so.
NEVER_KEPT = {"--where": {"lock"}, "--longer-than": {"mark", "counter", "resource"}}  # has no fields  # have no length
STILL_KEPT = {
    "--exclude-name": {"function"},  # stays in the stacks that it is in
    "--from": {"counter", "resource"},  # a total and a name carry into the window
    "--last": {"counter", "resource"},
}


def run_output(output, *flags):
    """What it wrote, and what it said besides."""
    result = lapse(*OUTPUTS[output], *flags, "trace.lapse")
    if output == "export lapse":
        text = "".join(lapse("export", "out", "--format", form).stdout for form in ("csv", "folded"))
        return text.encode(), result.stderr
    data = Path("out").read_bytes() if "out" in OUTPUTS[output] else result.stdout.encode()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data, result.stderr


def kinds_in(data, half):
    return {kind.decode() for kind in re.findall(f"{half}_({KINDS})".encode(), data)}


def test_no_filter_is_left_out():
    listed = re.findall(r"^ +(--[a-z-]+) ", lapse("report", "--help").stdout.partition("Filters:")[2], re.M)
    assert set(listed) == {*FILTERS, "--align", "--no-samples"}


@pytest.mark.parametrize("output", OUTPUTS)
def test_each_filter_keeps_one_half(output):
    two_halves().save()
    everything, _ = run_output(output)
    assert kinds_in(everything, "hit")
    for flag, value in FILTERS.items():
        wanted, unwanted = ("miss", "hit") if flag == "--to" else ("hit", "miss")
        data, said = run_output(output, flag, value)
        expected = kinds_in(everything, wanted) - NEVER_KEPT.get(flag, set())
        if output == "export lapse":
            assert "lock" in kinds_in(data, wanted) or flag == "--where" or "left out" in said, flag
            expected -= {"lock"}
        if "--longer-than" == flag and output.startswith("counters"):
            expected = set()  # the paths of no counters
        assert kinds_in(data, wanted) >= expected, flag
        assert kinds_in(data, unwanted) <= STILL_KEPT.get(flag, set()), flag
    assert b"_function" not in run_output(output, "--no-samples")[0]


def hosts(late_ns):
    """The second host's clock is `late_ns` ahead of the first's."""
    trace = written.Trace("app", status=0)
    for pid, half, start in (100, "miss", 0), (200, "hit", late_ns):
        process = trace.process(pid=pid, command=half, host=half, boot=half)
        sampler = sampled.Sampler(trace, period=100, host=half, boot=half)
        process.thread(name="barrier", tid=pid + 50).mark(start, "barrier")
        write_half(process, sampler, half, start, US, half)
    return trace


@pytest.mark.parametrize("output", [name for name in OUTPUTS if name not in ("page", "info")])
def test_align_gives_what_agreeing_clocks_would(output):
    hosts(0).save()
    expected, _ = run_output(output, "--align", "barrier")
    hosts(LATER).save()
    assert run_output(output, "--align", "barrier")[0] == expected
