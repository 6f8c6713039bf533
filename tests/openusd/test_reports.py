"""Our reports against OpenUSD's own: of its recordings, and of one source built against both."""
import json
import re
from collections import Counter
from pathlib import Path

import pytest
from building import LINKED, STRICT
from harness import ROOT, fields, lapse, peer, report, rows, run, unsanitized

RECORDINGS = Path(__file__).parent / "recordings"
ROW = re.compile(r"(.{13})(.{13})(?: *([\d.]+) samples| +?(?=    [|A-Z])) {4}([| ]*)(.*)")


def parse(text):
    """(depth, name, count, inclusive ms, exclusive ms) for each row of a tree report."""
    found = (ROW.fullmatch(line) for line in text.partition("Tree view")[2].splitlines()[2:] if line)
    return [
        (len(row[4]) // 2, row[5], row[3], *(float(time.strip(" ms") or 0) for time in row.groups()[:2]))
        for row in found
    ]


def ours(recording, *flags):
    [path] = RECORDINGS.glob(f"{recording}.*.json")
    return lapse("report", path, "--format", "usd", *flags).stdout


def theirs(name):
    return (RECORDINGS / f"{name}.txt").read_text()


def check_rows(our_rows, their_rows):
    assert [row[:3] for row in our_rows] == [row[:3] for row in their_rows] != []
    assert [row[3:] for row in our_rows] == [pytest.approx(row[3:], abs=0.00101) for row in their_rows]


@pytest.mark.parametrize(
    "recording,layout,flags",
    [
        *((name, "report", ()) for name in ("recursion", "threads", "stage", "counters", "data")),
        ("threads", "iter3", ("--iterations", 3)),
        ("stage", "iter3", ("--iterations", 3)),
        ("threads", "fold", ("--fold-recursion",)),
    ],
)
def test_tree_matches_row_for_row(recording, layout, flags):
    mine, expected = ours(recording, *flags), theirs(f"{recording}.{layout}")
    assert mine.partition("Main Thread")[0].splitlines()[:-1] == expected.partition("Main Thread")[0].splitlines()[:-1]
    check_rows(parse(mine), parse(expected))


def test_folding_stars_only_what_recursed():
    assert parse(ours("recursion", "--fold-recursion")) == [
        (0, "Main Thread", "1", 11, 0),
        (1, "*A", "3", 11, 6),
        (2, "*B", "2", 9, 4),
        (3, "[A]", None, 0, 0),
        (2, "C", "1", 1, 1),
    ]


def test_folding_never_makes_exclusive_time_exceed_inclusive():
    mine, expected = parse(ours("stage", "--fold-recursion")), parse(theirs("stage.fold"))
    assert any(row[4] > row[3] for row in expected) and not any(row[4] > row[3] for row in mine)
    assert [(row[0], row[1].lstrip("*"), row[2]) for row in mine] == [
        (row[0], row[1].lstrip("*"), row[2]) for row in expected
    ]
    assert [row[4] for row in mine] == pytest.approx([row[4] for row in expected], abs=0.00101)


@pytest.mark.parametrize("recording,recursive", [("threads", []), ("stage", ["UsdGeomBBoxCache::_ResolvePrim"])])
def test_totals_match_but_count_recursion_once(recording, recursive):
    mine, expected = (
        {name: float(ms) for ms, name in re.findall(r"([\d.]+) ms (.*)", text)}
        for text in (ours(recording, "--view", "summary"), theirs(f"{recording}.times"))
    )
    assert mine.keys() == expected.keys() and list(mine.values()) == sorted(mine.values())
    differing = [name for name in mine if abs(mine[name] - expected[name]) > 0.00101]
    assert [name.partition("::")[2] for name in differing] == recursive
    for name in differing:
        row = rows(RECORDINGS / f"{recording}.chrome.json")[name]
        assert (mine[name], expected[name]) == pytest.approx((row["total_ns"] / 1e6, row["sum_ns"] / 1e6), abs=0.00101)


def test_arguments_and_raw_deltas_come_from_its_own_data():
    assert len(fields(RECORDINGS / "data.libtrace.json", "scopes", "withargs")) >= 4
    counted = report(RECORDINGS / "counters.libtrace.json", "--view", "counters")["counters"]
    assert any(scope["path"] == ["outer"] and scope["self"] for counter in counted for scope in counter["scopes"])


@unsanitized
def test_openusd_loads_our_report():
    Path("report.txt").write_text(ours("stage"))
    script = """if True:
        from pxr import Trace
        def count(node): return 1 + sum(map(count, node.children))
        [parsed] = Trace.Reporter.LoadReport("report.txt")
        print(count(parsed.tree.root) - 1)"""
    assert int(run(peer("python") / "bin/python", "-c", script).stdout) == len(parse(theirs("stage.report")))


def calls_by_name(tree):
    return sum((Counter({row[1].lstrip("*"): int(row[2] or 0)}) for row in tree[1:]), Counter())


@unsanitized
def test_folding_gives_openusds_rows_unless_that_loses_calls():
    run(peer("python") / "bin/python", Path(__file__).parent / "guests/fold.py", 50, 80)
    lossy = 0
    for trace in Path().glob("*.json"):
        mine = parse(lapse("report", trace, "--format", "usd", "--fold-recursion").stdout)
        expected = parse(trace.with_suffix(".txt").read_text())
        made = Counter(event["name"] for event in json.loads(trace.read_text())["traceEvents"] if event["ph"] == "B")
        assert calls_by_name(mine) == made and not any(row[4] > row[3] for row in mine)
        assert sum(row[4] for row in mine) == pytest.approx(mine[0][3], abs=0.1)
        if calls_by_name(expected) != made:
            lossy += 1
            continue
        assert [(row[0], row[1].lstrip("*"), row[2], round(row[4])) for row in mine] == [
            (row[0], row[1].lstrip("*"), row[2], round(row[4])) for row in expected
        ]
        assert all(row[1] == other[1] for row, other in zip(mine, expected) if row[1].startswith("*"))
    assert 0 < lossy < 10


@pytest.fixture(scope="module")
def twins(tmp_path_factory, openusd):
    folder = tmp_path_factory.mktemp("twins")
    common = ("g++", "-std=c++17", Path(__file__).parent / "guests/twin.cpp", "-pthread")
    run(*common, "-DWITH_OPENUSD", "-w", *openusd, "-o", folder / "openusd")
    run(*common, *STRICT, "-I", ROOT / "include", *LINKED, "-o", folder / "lapse")
    return folder / "openusd", folder / "lapse"


@unsanitized
@pytest.mark.parametrize("seed", [(), (1,), (2,), (3,)], ids=str)
def test_one_source_gives_one_tree(twins, seed):
    expected, mine = (parse(run(twin, *seed).stdout) for twin in twins)
    assert [row[:3] for row in mine] == [row[:3] for row in expected] and len(mine) > 12
    if seed:
        check_rows(parse(lapse("report", "twin.json", "--format", "usd").stdout), expected)
