"""Seeded random traces: the reports against a naive model, and the format against itself."""
import math
import random
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import pytest
import written
from harness import counts, lapse, report, rows, sql

SEEDS = range(6)


@dataclass
class Call:
    path: tuple
    start: int
    end: int = 0
    children: list = field(default_factory=list)
    delta: int = 0
    kinds: tuple = ()

    @property
    def length(self):
        return self.end - self.start

    @property
    def own(self):
        return self.length - sum(child.length for child in self.children)


def make(seed, has_fields=False):
    """Steps are often 0, and sometimes too long for a short record. Blocks are small, so there are many."""
    chance = random.Random(seed)
    trace, calls = written.Trace(), []
    process = trace.process()

    def call(thread, path, kinds=()):
        def later():
            return thread.now + chance.choice([0, 0, chance.randrange(100), int(chance.lognormvariate(8, 3))])

        made = Call((*path, chance.choice("abcde")), later(), kinds=(*kinds, len(calls) % 2))
        thread.begin(made.start, made.path[-1], inline=chance.random() < 0.1)
        for _ in range(chance.randrange(4) if len(path) < 6 else 0):
            delta = chance.randrange(-5, 10)
            thread.add(later(), "sum", delta)
            made.delta += delta
            made.children.append(call(thread, made.path, made.kinds))
        made.end = later()
        if has_fields:
            thread.amend(made.end, fields={"kind": made.kinds[-1]})
        thread.end(made.end)
        calls.append(made)
        return made

    for _ in range(3):
        thread = process.thread(block_bytes=chance.choice([300, 3000]))
        for _ in range(12):
            call(thread, ())
    return trace.save(), calls


def tree(trace, *flags):
    found = report(trace, "--view", "tree", *flags)
    path, nodes = [], {}
    for node in found["tree"]:
        path[node["depth"] - 1 :] = [node["name"]]
        if node.get("recursion") != "stub":
            nodes[tuple(path)] = node
    return nodes


@pytest.mark.parametrize("seed", SEEDS)
def test_summary(seed):
    trace, calls = make(seed)
    for name, row in rows(trace).items():
        mine = [call for call in calls if call.path[-1] == name]
        lengths = sorted(call.length for call in mine)
        assert [row[key] for key in ("count", "open", "sum_ns", "min_ns", "max_ns", "self_ns", "total_ns")] == [
            len(mine),
            0,
            sum(lengths),
            lengths[0],
            lengths[-1],
            sum(call.own for call in mine),
            sum(call.length for call in mine if name not in call.path[:-1]),
        ]
        assert (row["mean_ns"], row["stddev_ns"]) == pytest.approx(
            (statistics.mean(lengths), statistics.stdev(lengths))
        )
        for key, share in ("median_ns", 0.5), ("p90_ns", 0.9), ("p99_ns", 0.99):
            assert row[key] == pytest.approx(lengths[math.ceil(share * len(lengths)) - 1], rel=0.01)
    assert sum(counts(trace).values()) == len(calls)


@pytest.mark.parametrize("seed", SEEDS)
def test_only_its_own_group_hides_a_nested_call_from_the_total(seed):
    trace, calls = make(seed, has_fields=True)
    expected = Counter()
    for call in calls:
        *outer, group = zip(call.path, call.kinds)
        expected[group] += 0 if group in outer else call.length
    found = report(trace, "--group-by", "kind")["scopes"]
    assert {(row["name"], row["group"]): row["total_ns"] for row in found} == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_tree_and_counters(seed):
    trace, calls = make(seed)
    expected = defaultdict(lambda: [0, 0, 0])
    own, total = Counter(), Counter()
    for call in calls:
        expected[call.path] = [a + b for a, b in zip(expected[call.path], (1, call.length, call.own))]
        own[call.path] += call.delta
        total.update({call.path[: length + 1]: call.delta for length in range(len(call.path))})
    assert {path: [node["count"], node["total_ns"], node["self_ns"]] for path, node in tree(trace).items()} == expected
    [counter] = report(trace, "--view", "counters")["counters"]
    assert counter["last"] == sum(own.values())
    assert {
        tuple(scope["path"]): (scope["self"], scope["total"])
        for scope in counter["scopes"]
        if scope["self"] or scope["total"]
    } == {path: (own[path], total[path]) for path in total if own[path] or total[path]}


@pytest.mark.parametrize("seed", SEEDS)
def test_folding(seed):
    def folded(path):
        first = path.index(path[-1])
        return (*folded(path[:first]), path[-1]) if first else path[:1]

    trace, calls = make(seed)
    expected = defaultdict(lambda: [0, 0])
    for call in calls:
        expected[folded(call.path)] = [a + b for a, b in zip(expected[folded(call.path)], (1, call.own))]
    nodes = tree(trace, "--fold-recursion")
    assert {path: [node["count"], node["self_ns"]] for path, node in nodes.items()} == expected
    assert all(node["self_ns"] <= node["total_ns"] for node in nodes.values())


@pytest.mark.parametrize("seed", SEEDS)
def test_window_decoded_from_the_middle(seed):
    trace, calls = make(seed)
    times = sorted({call.start for call in calls})
    start, end = times[len(times) // 3] + 1, times[len(times) // 2] + 1
    expected = Counter()
    for call in calls:
        expected[call.path[-1]] += max(0, min(call.end, end) - max(call.start, start))
    window = ("--from", f"{start}ns", "--to", f"{end}ns")
    assert {name: row["sum_ns"] for name, row in rows(trace, *window).items() if row["sum_ns"]} == +expected
    lapse("export", trace, *window, "-o", "cut.lapse")
    assert rows("cut.lapse") == {  # It keeps the times, so its wall time runs from 0.
        name: pytest.approx({**row, "wall_percent": 100 * row["total_ns"] / end}, rel=1e-12)
        for name, row in rows(trace, *window).items()
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_packing_and_chrome_json_keep_every_event(seed):
    trace, _ = make(seed)
    query = """SELECT name, start_ns - (SELECT min(start_ns) FROM scopes), duration_ns, self_ns, depth
               FROM scopes ORDER BY 1, 2, 3, 4, 5"""
    for source, copy in (trace, "packed.lapse"), (trace, "trace.json.gz"), ("trace.json.gz", "again.lapse"):
        lapse("export", source, "-o", copy)
        assert sql(copy, query) == sql(trace, query)
        assert (
            report(copy, "--view", "counters")["counters"][0]["last"]
            == report(trace, "--view", "counters")["counters"][0]["last"]
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_bottom_up_counts_a_call_unless_it_is_inside_one_that_came_the_same_way(seed):
    trace, calls = make(seed)
    expected = Counter()
    for call in calls:
        for depth in range(1, len(call.path) + 1):
            way = call.path[-depth:]
            is_nested = any(call.path[end - depth : end] == way for end in range(depth, len(call.path)))
            expected[way[::-1]] += 0 if is_nested else call.length
    assert {path: node["total_ns"] for path, node in tree(trace, "--bottom-up").items()} == expected


def choose_filters(chance, calls):
    lengths = sorted(call.length for call in calls if call.length)
    end = max(call.end for call in calls)
    options = {
        "rename": "[ab]=>c",
        "exclude-name": chance.choice("cde"),
        "inside": chance.choice("cde"),
        "where": chance.choice(["kind=1", "kind<1"]),
        "longer-than": chance.choice(lengths),
        "last": end - chance.choice([call.start + 1 for call in calls if call.start + 1 < end]),
    }
    return {flag: value for flag, value in options.items() if chance.random() < 0.5}, end


def expect(calls, filters, end):
    """Each call that is kept: its name, its start and end, and how many of those around it are kept."""
    start = end - filters.get("last", end)
    found = Counter()

    def visit(call, depth, is_inside):
        name = "c" if "rename" in filters and call.path[-1] in "ab" else call.path[-1]
        is_chosen = call.length > filters.get("longer-than", -1)
        is_chosen &= "where" not in filters or call.kinds[-1] == (filters["where"] == "kind=1")
        is_inside |= is_chosen and name == filters.get("inside")
        is_kept = (is_inside if "inside" in filters else is_chosen) and name != filters.get("exclude-name")
        is_kept &= call.start >= start or call.end > start
        if is_kept:
            found[name, max(call.start, start), call.end, depth] += 1
        for child in call.children:
            visit(child, depth + is_kept, is_inside)

    for call in calls:
        if len(call.path) == 1:
            visit(call, 0, False)
    return found


@pytest.mark.parametrize("seed", range(4))
def test_filters_together(seed):
    trace, calls = make(seed, has_fields=True)
    chance = random.Random(seed)
    for _ in range(12):
        filters, end = choose_filters(chance, calls)
        flags = [f"--{flag}={value}{'ns' * isinstance(value, int)}" for flag, value in filters.items()]
        found = sql(trace, "SELECT name, start_ns, end_ns, depth FROM scopes", *flags)
        assert Counter(found) == expect(calls, filters, end), flags


def test_interval_belongs_to_the_innermost_shown_scope_around_its_start():
    """Some scopes are filtered out and some have ended out of order, so most frames can't be the answer."""
    chance = random.Random(1)
    trace = written.Trace()
    thread, stack, expected = trace.process().thread(), [], {}
    for now in range(1, 1000):
        choice = chance.random()
        if choice < 0.5 or not stack:
            stack.append((now, chance.choice([f"shown {now}", "hidden", "hidden"])))
            thread.begin(now, stack[-1][1])
        elif choice < 0.75:
            position = chance.choice([0, chance.randrange(len(stack))])
            thread.end(now, position)
            del stack[-1 - position]
        else:
            start = chance.randrange(now)
            thread.interval(now, f"past {now}", start, now)
            around = [name for began, name in stack if name != "hidden" and began <= start]
            expected[f"past {now}"] = around[-1] if around else None
    tree = report(trace.save(), "--view", "tree", "--ranges", "--exclude-name", "hidden")["tree"]
    names = {None: None} | {index: row["name"] for index, row in enumerate(tree)}
    assert {row["name"]: names[row["parent"]] for row in tree if "past" in row["name"]} == expected
