"""Random programs, recorded with random gaps and read in random windows: each figure is exact, or flagged.

A program is a script for programs/scripted.c, which runs the real recorder on a scripted clock. The model is what the
script does, whatever was recorded. Each scope, range and span has a name of its own, so a row is one instance.
LAPSE_GAP_SEEDS sets how many programs are tried for each mix of gaps."""
import csv
import io
import os
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import pytest
from harness import lapse, program, report, run, sql

THREADS = 3
NEVER = 1 << 62
EXPORTS = ["copy.lapse", "copy.json", "copy.pftrace"]
GAPS = ["none", "pause", "capture", "drop", "ring", "pause drop", "pause ring", "capture ring", "capture drop pause"]


def overlap(pieces, window):
    return sum(max(min(end, window[1]) - max(start, window[0]), 0) for start, end in pieces)


@dataclass
class Thing:
    """`busy` has the times for which a scope was innermost, or a span was entered."""

    start: int
    end: int = NEVER
    busy: list = field(default_factory=list, repr=False)
    began_paused: bool = False

    def length(self, window):
        return overlap([(self.start, self.end)], window)

    def lies_in(self, window):
        return window[0] <= self.start and self.end <= window[1]


class Script:
    def __init__(self, seed, gaps):
        self.random, self.gaps, self.lines, self.now = random.Random(f"{seed} {gaps}"), gaps.split(), [], 0
        self.scopes, self.ranges, self.spans, self.lock_times = {}, {}, {}, defaultdict(list)
        self.stacks, self.lock_steps = [[] for _ in range(THREADS)], [{} for _ in range(THREADS)]
        self.deltas, self.unseen = [], []
        self.is_paused, self.is_limited, self.capture = False, False, None
        for number in range(3):
            self.put(0, "create", number, f"lock{number}")
        steps = [self.begin, self.end] * 6 + [self.range, self.span, self.enter, self.add] * 2 + [self.lock] * 6
        for _ in range(400):
            disturbs = self.random.random() < (0.3 if self.is_unseen() else 0.07)
            step = self.disturb if disturbs else self.random.choice(steps)
            step(self.random.randrange(THREADS))
        self.put(0, "limit", 0)
        self.put(0, "add", 0)

    def is_unseen(self):
        return self.is_paused or ("capture" in self.gaps and self.capture is None)

    def put(self, thread, step, number=0, name="-"):
        """Takes a step now, and then lets some time pass."""
        self.lines.append(f"{self.now} {thread} {step} {number} {name}\n")
        stretch = (self.now, self.now + 2 * self.random.randint(1, 500) * self.random.choice([1, 1, 50]))
        for stack in filter(None, self.stacks):
            if stack[-1] in self.scopes:
                self.scopes[stack[-1]].busy.append(stretch)
        for name in {name for stack in self.stacks for name in stack if name in self.spans}:
            self.spans[name].busy.append(stretch)
        if self.is_unseen():
            self.unseen.append(stretch)
        self.now = stretch[1]

    def begin(self, thread):
        name = f"scope{len(self.scopes)}"
        self.scopes[name] = Thing(self.now)
        self.stacks[thread].append(name)
        self.put(thread, "begin", 0, name)

    def end(self, thread):
        name = self.stacks[thread].pop() if self.stacks[thread] else None
        if name in self.scopes:
            self.scopes[name].end = self.now
            self.put(thread, "end")
        elif name:
            self.put(thread, "exit", int(name[4:]))

    def start_or_end(self, thread, things, kind, steps):
        entered = {name for stack in self.stacks for name in stack}
        alive = [name for name, thing in things.items() if thing.end == NEVER and name not in entered]
        if len(alive) > self.random.randrange(3):
            name = self.random.choice(alive)
            things[name].end = self.now
            self.put(thread, steps[1], int(name[len(kind) :]))
        else:
            name = f"{kind}{len(things)}"
            things[name] = Thing(self.now, began_paused=self.is_paused)
            self.put(thread, steps[0], len(things) - 1, name)

    def range(self, thread):
        self.start_or_end(thread, self.ranges, "range", ("start", "stop"))

    def span(self, thread):
        self.start_or_end(thread, self.spans, "span", ("new", "close"))

    def enter(self, thread):
        """A span that was made in a pause is a null handle, and entering it is no annotation at all."""
        alive = [name for name, thing in self.spans.items() if thing.end == NEVER and not thing.began_paused]
        if alive:
            self.stacks[thread].append(self.random.choice(alive))
            self.put(thread, "enter", int(self.stacks[thread][-1][4:]))

    def add(self, thread):
        self.deltas.append((self.now, self.random.randint(1, 9)))
        self.put(thread, "add", self.deltas[-1][1])

    def lock(self, thread):
        """Several threads may hold a lock at once, as readers do."""
        number = self.random.randrange(3)
        kind, earlier = self.lock_steps[thread].pop(number, (None, None))
        if earlier:
            earlier.end = self.now
        if kind != "lock hold":
            self.lock_steps[thread][number] = ("lock hold" if kind else "lock wait", Thing(self.now))
            self.lock_times[f"lock{number}", self.lock_steps[thread][number][0]].append(
                self.lock_steps[thread][number][1]
            )
        self.put(thread, {None: "wait", "lock wait": "acquire", "lock hold": "release"}[kind], number)

    def disturb(self, thread):
        gap = self.random.choice(self.gaps)
        if gap == "pause" and (self.is_paused or self.random.random() < 0.4):
            self.is_paused = not self.is_paused
            self.put(thread, "pause" if self.is_paused else "resume")
        elif gap == "capture" and not self.is_paused and (self.capture is None or self.random.random() < 0.4):
            self.capture = 4000 if self.capture is None else None
            self.put(thread, "start" if self.capture else "stop", 4000, "capture")
        elif gap == "drop":
            self.is_limited = self.random.random() < 0.4 and len(self.lines) > 100
            self.put(thread, "limit", int(self.is_limited))
            self.put(thread, "fill", self.random.choice([20, 100, 300]))
        elif gap == "ring":
            self.put(thread, "fill", self.random.choice([1, 2, 5]))

    def record(self):
        settings = {"LAPSE_OUTPUT": "trace.lapse", "LAPSE_CLOCK": "monotonic"}
        settings["LAPSE_RING"] = "32K" if "ring" in self.gaps else ""
        settings["LAPSE_CAPTURE_RANGE"] = "capture" if "capture" in self.gaps else ""
        run(program("gaps_scripted"), "play", env=settings, input="".join(self.lines))

    def window(self):
        """Events are at even times, so none is at an edge."""
        return tuple(sorted(time | 1 for time in self.random.sample(range(self.now), 2)))


class Judge:
    """Holds the rows of one reading against the model, and counts the verdicts."""

    def __init__(self, script, window):
        self.script, self.window, self.verdicts = script, window, Counter()
        self.may_lose = bool({"drop", "ring"} & set(script.gaps))

    def is_disturbed(self, thing):
        return not thing.lies_in(self.window) or overlap(self.script.unseen, (thing.start, thing.end)) > 0

    def figures(self, kind, thing, is_clipped, length, **others):
        """`others` are pairs of what was found and the truth."""
        self.verdicts[kind, "flagged" if is_clipped else "exact"] += 1
        if is_clipped:
            assert 0 <= length <= thing.length(self.window), (kind, thing)
            assert self.may_lose or self.is_disturbed(thing), (kind, thing)
        else:
            assert thing.lies_in(self.window) and length == thing.end - thing.start, (kind, thing)
            assert all(found == true for found, true in others.values()), (kind, thing, others)

    def instance(self, name, is_open, is_clipped, length, self_ns):
        thing = self.script.scopes.get(name) or self.script.ranges.get(name)
        if thing and is_open:
            assert thing.end == NEVER or (self.may_lose and name in self.script.ranges), name
        elif thing:
            true_self = overlap(thing.busy, self.window) if name in self.script.scopes else length
            self.figures(name[:5], thing, is_clipped, length, own=(self_ns, true_self))

    def nothing_is_missing(self, things, names):
        if not self.may_lose:
            assert {name for name, thing in things.items() if not self.is_disturbed(thing)} <= set(names)

    def scopes(self, trace, flags):
        summary = report(trace, *flags)["scopes"]
        for row in summary:
            if row["count"] or row["open"]:
                self.instance(row["name"], row["open"], row["clipped"], row["sum_ns"], row["self_ns"])
        ended = {
            name: thing for name, thing in {**self.script.scopes, **self.script.ranges}.items() if thing.end < NEVER
        }
        self.nothing_is_missing(ended, [row["name"] for row in summary if row["count"]])
        return {
            row["name"]: (row["count"], row["open"], row["clipped"], row["sum_ns"], row["self_ns"]) for row in summary
        }

    def other_scope_views(self, flags):
        for row in sql("trace.lapse", "SELECT name, open, clipped, duration_ns, self_ns FROM scopes", *flags):
            self.instance(*row)
        for row in report("trace.lapse", "--view", "slowest", "--top", 1000, *flags)["slowest"]:
            self.instance(row["name"], False, row["clipped"], row["duration_ns"], row["self_ns"])
        for node in report("trace.lapse", "--view", "tree", *flags)["tree"]:
            if node["count"]:
                self.instance(node["name"], False, node["clipped"], node["total_ns"], node["self_ns"])
        for row in csv.DictReader(io.StringIO(lapse("export", "--format", "csv", "-o", "-", *flags).stdout)):
            if row["state"] != "open" and row["kind"] in ("scope", "range"):
                self.instance(
                    row["name"], False, row["state"] == "clipped", int(row["duration_ns"]), int(row["self_ns"])
                )

    def stacks(self, flags):
        for row in report("trace.lapse", "--view", "stacks", *flags)["stacks"]:
            thing = self.script.scopes.get(row["name"]) or self.script.ranges.get(row["name"])
            assert not thing or row["clipped"] or thing.end > min(self.window[1], self.script.now), row

    def spans(self, flags):
        rows = report("trace.lapse", "--view", "spans", "--group-by", "name", *flags)["spans"]
        for row in filter(lambda row: row["count"], rows):
            span = self.script.spans[row["group"]]
            busy = overlap(span.busy, self.window)
            idle = span.length(self.window) - busy
            self.figures(
                "span",
                span,
                row["clipped"],
                row["lifetime_ns"],
                busy=(row["busy_ns"], busy),
                idle=(row["idle_ns"], idle),
            )
            assert row["idle_ns"] <= span.length(self.window) - self.unseen_in(span) or self.may_lose
        ended = {name: span for name, span in self.script.spans.items() if span.end < NEVER}
        self.nothing_is_missing(ended, [row["group"] for row in rows if row["count"]])

    def unseen_in(self, thing):
        return overlap(self.script.unseen, (max(thing.start, self.window[0]), min(thing.end, self.window[1])))

    def locks(self, flags):
        query = "SELECT name, kind, start_ns, open, clipped, duration_ns FROM locks"
        rows = sql("trace.lapse", query, *flags)
        for name, kind, start, is_open, is_clipped, length in rows:
            things = [
                thing for thing in self.script.lock_times[name, kind] if max(thing.start, self.window[0]) == start
            ]
            thing = max(things, key=lambda thing: thing.end)
            if is_open:
                assert thing.end == NEVER or is_clipped, (name, thing)
            elif is_clipped:
                self.verdicts["lock", "flagged"] += 1
                assert length <= thing.length(self.window), (name, thing)
            else:
                self.figures("lock", thing, False, length)
        view = report("trace.lapse", "--view", "locks", *flags)
        assert view["problems"]["misordered_lock_steps"] == 0
        for row in view["locks"]:
            ended = [each for each in rows if each[0] == row["name"] and not each[3]]
            assert row["clipped"] == sum(each[4] for each in ended)
            assert row["hold_ns"] + row["wait_ns"] == sum(each[5] for each in ended)

    def counters(self, trace, flags):
        for row in report(trace, "--view", "counters", *flags)["counters"]:
            self.verdicts["counter", "flagged" if row["clipped"] else "exact"] += 1
            assert row["clipped"] or row["last"] == sum(n for time, n in self.script.deltas if time < self.window[1])
            assert not row["clipped"] or self.script.gaps != ["none"]


@pytest.mark.parametrize("gaps", GAPS)
def test_each_figure_is_exact_or_flagged(gaps):
    verdicts = Counter()
    for seed in range(int(os.environ.get("LAPSE_GAP_SEEDS", 3))):
        script = Script(seed, gaps)
        script.record()
        for window in (0, NEVER - 1), script.window():
            flags = ["--from", f"{window[0]}ns", "--to", f"{window[1]}ns"] if window[0] else ["--name", "*"]
            judge = Judge(script, window)
            direct = judge.scopes("trace.lapse", flags if window[0] else [])
            for check in judge.other_scope_views, judge.stacks, judge.spans, judge.locks:
                check(flags)
            judge.counters("trace.lapse", flags)
            for export in EXPORTS:
                lapse("export", "-o", export, *flags)
                read_back = judge.scopes(export, [])
                assert {name: row for name, row in read_back.items() if row[:2] != (0, 0)} == {
                    name: row for name, row in direct.items() if row[:2] != (0, 0)
                }
                judge.counters(export, [])
            verdicts += judge.verdicts
    # Flagging everything would pass too, but for these.
    for kind in "scope", "range", "span", "lock":
        assert verdicts[kind, "exact"] > 0 and verdicts[kind, "flagged"] > 0, verdicts
    assert verdicts["scope", "exact"] > verdicts["scope", "flagged"] / 2, verdicts
