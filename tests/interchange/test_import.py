"""Trace Event JSON as it is really written."""
import gzip
import json
from pathlib import Path

import pytest
from building import need
from harness import (
    ROOT,
    counters,
    counts,
    fields,
    info,
    lapse,
    marks,
    paths,
    perfetto,
    problems,
    rows,
    run,
    sql,
    unsanitized,
)

PUBLIC = ROOT.parent / "shared/traces/public"


def event(phase, name=None, ts=0, **more):
    return {"ph": phase, "pid": 1, "tid": 1, "ts": ts, **({} if name is None else {"name": name}), **more}


def save(content):
    Path("trace.json").write_bytes(
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )
    return "trace.json"


PAIR = json.dumps([event("X", "outer", 1, dur=10), event("X", "inner", 2, dur=3)])


@pytest.mark.parametrize(
    "content",
    [
        PAIR,
        f'{{"meta": {{"traceEvents": 1}}, "traceEvents": {PAIR}, "displayTimeUnit": "ns"}}',
        gzip.compress(PAIR.encode(), mtime=0),
        "\ufeff" + PAIR,
        PAIR.replace(", ", ",\r\n"),
        PAIR[:-1] + ", {}]",
        json.dumps(json.loads(PAIR)[::-1]),
        PAIR.replace('"ts": 1,', '"ts": "1",'),
        PAIR.replace('"ts": 1,', '"ts": 0.1e1,'),
        PAIR.replace('"pid": 1, "tid": 1,', '"pid": 1.0, "tid": 1.0,', 1),
    ],
    ids=range(10),
)
def test_wrappings_and_orders_give_one_result(content):
    trace = save(content)
    assert (paths(trace), rows(trace)["outer"]["self_ns"], problems(trace)) == (
        {"outer": 1, "outer;inner": 1},
        7000,
        {},
    )


@pytest.mark.parametrize("ending", ["", ",", ",\n", ', {"ph": "X", "na'])
def test_cut_file_keeps_every_whole_event_and_warns_once(ending):
    assert len(lapse("report", save(PAIR[:-1] + ending)).stderr.splitlines()) == 1
    assert (counts("trace.json"), problems("trace.json")) == ({"outer": 1, "inner": 1}, {"cut_files": 1})


def test_empty_array_is_an_empty_trace():
    assert counts(save("[]")) == {}


@pytest.mark.parametrize(
    "broken",
    [
        PAIR.replace('"dur": 3', '"dur": 3, "args": {"a": nan, "b": -inf}'),
        PAIR.replace("}, {", "} {"),
        PAIR.replace("inner", r"C:\windows"),
    ],
    ids=["nan", "comma", "escape"],
)
def test_what_is_not_json_is_read_or_placed(broken):
    result = lapse("report", save(broken), "--format", "json", status=None)
    if result.returncode:
        assert result.returncode == 2 and ("line 1" in result.stderr or "byte" in result.stderr)
    else:
        assert len(json.loads(result.stdout)["scopes"]) == 2


@pytest.mark.parametrize(
    "content", ['{"name": "package"}', "[1, 2, 3]", "name,count\na,1\n", "<html>", b"\x1f\x8bnot gzip"], ids=range(5)
)
def test_file_that_is_no_trace_is_refused(content):
    assert "trace.json" in lapse("report", save(content), status=2).stderr


@pytest.mark.parametrize(
    "path,content,said",
    [
        ("report", (ROOT / "tests/openusd/recordings/stage.report.txt").read_bytes(), "ReportChromeTracing"),
        ("times", gzip.compress((ROOT / "tests/openusd/recordings/stage.times.txt").read_bytes()), "OpenUSD's text"),
        ("perf.data", b"PERFILE2" + bytes(100), "perf report"),
        ("trace.json", PAIR.encode("utf-16"), "iconv"),
        ("trace.zip", b"PK\3\4" + bytes(100), "Unpack"),
        ("host.xplane.pb", b"\n\2\x08\1", ".trace.json.gz"),
        ("trace.json", b'{"nodes": [{}], "samples": [1], "timeDeltas": [1]}', "V8 CPU profile"),
    ],
    ids=range(7),
)
def test_format_that_is_not_read_is_named_with_the_way_out(path, content, said):
    Path(path).write_bytes(content)
    assert said in lapse("report", path, status=2).stderr


@pytest.mark.parametrize("path,said", [("a.csv", "CSV export"), ("a.sqlite", "sqlite3"), ("a.folded", "speedscope")])
def test_export_that_is_not_read_back_is_named(path, said):
    lapse("export", save(PAIR), "-o", path)
    assert said in lapse("report", path, status=2).stderr


def test_ties_identical_intervals_and_overlaps():
    trace = save(
        [
            event("X", "short", 0, dur=1),
            event("X", "long", 0, dur=5),
            event("X", "next", 5, dur=2),
            event("X", "twin", 5, dur=2),
            event("X", "left", 10, dur=5),
            event("X", "right", 12, dur=5),
        ]
    )
    assert paths(trace) == {"long": 1, "long;short": 1, "next": 1, "next;twin": 1, "left": 1, "left;right": 1}
    assert (rows(trace)["right"]["total_ns"], problems(trace)) == (5000, {"overlapping_scopes": 1})


def test_distinct_ids_stay_distinct():
    ids = [1, -1, "1 ", "stream 7", 2**32 + 1, 2**64 + 1, 0]
    events = [{**event("X", "call", 0, dur=1), "pid": pid, "tid": tid} for pid in ids for tid in ids]
    trace = save(events + [{"ph": "X", "name": "call", "pid": 1, "ts": 2, "dur": 1}])
    assert (len(info(trace)["processes"]), len(info(trace)["threads"]), paths(trace)) == (7, 49, {"call": 50})


@pytest.mark.parametrize(
    "start,end", [("1695835535123456.789", "1695835535123456.791"), ("-5.001", "-4.999"), ("1.01", "1.0115")]
)
def test_times_are_exact_decimals(start, end):
    text = json.dumps([event("B", "call", "@1"), event("E", None, "@2")]).replace('"@1"', start).replace('"@2"', end)
    assert rows(save(text))["call"]["total_ns"] == 2


def test_odd_begins_and_ends():
    trace = save(
        [
            event("E", None, 0),
            event("B", "a", 1),
            event("B", "b", 2),
            event("E", None, 3),
            event("B", "c", 4),
            event("E", "a", 5),
            event("E", "c", 6),
            event("B", "never", 7),
            event("X", "endless", 8),
        ]
    )
    assert {name: row["total_ns"] for name, row in rows(trace).items()} == {
        "a": 4000,
        "b": 1000,
        "c": 2000,
        "never": 0,
        "endless": 0,
    }
    assert problems(trace) == {"unmatched_ends": 1, "open_scopes": 2, "overlapping_scopes": 1}


def test_async_events_are_ranges():
    trace = save(
        [
            event("b", "file", 0, id=0, cat="a"),
            event("b", "file", 1, id=0, cat="a"),
            event("b", "file", 2, id2={"local": 0}, cat="b"),
            event("n", "step", 2, id=0, cat="a"),
            event("e", "file", 3, id=0, cat="a"),
            event("e", "file", 7, id2={"local": 0}, cat="b"),
            {**event("e", "file", 9, id=0, cat="a"), "tid": 2},
        ]
    )
    assert sql(trace, "SELECT category, duration_ns, kind FROM scopes ORDER BY start_ns") == [
        ("a", 9000, "range"),
        ("a", 2000, "range"),
        ("b", 5000, "range"),
    ]
    assert (marks(trace), problems(trace)) == ({"step": 1}, {})


def test_counters_marks_names_and_what_is_passed_over():
    trace = save(
        [
            event("C", "memory", args={"heap": 1, "stack": "2.5"}),
            *(event(phase, "mark") for phase in "iIR"),
            event("M", "thread_name", args={"name": "render"}),
            event("M", "process_name", args={"name": "game"}),
            event("X", "call", dur=1, args={"size": {"x": 1}, "text": "é"}),
            *(event(phase, "other", id=1) for phase in "PNOD("),
        ]
    )
    assert (counters(trace), marks(trace), problems(trace)) == (
        {"memory heap": 1, "memory stack": 2.5},
        {"mark": 3},
        {"skipped_events": 5},
    )
    assert counts(trace, "--thread", "render", "--process", "game") == {"call": 1}
    assert fields(trace, "scopes", "call") == [("size.x", 1, "i64"), ("text", "é", "string")]


WORK = """
    SELECT hex(name), count(*) FROM slice WHERE name NOT GLOB 'Total *' AND name NOT GLOB 'PyTorch Profiler (*'
    AND id NOT IN (SELECT id FROM slice WHERE track_id IN (
        SELECT thread_track.id FROM thread_track JOIN thread USING (utid) JOIN process USING (upid)
        WHERE process.name GLOB '*/stream:all *' OR process.name GLOB '*/memcpy *')) GROUP BY 1"""


def by_name(trace):
    return dict(
        sql(trace, "SELECT name, count(*) FROM (SELECT name FROM scopes UNION ALL SELECT name FROM marks) GROUP BY 1")
    )


def check_against_perfetto(trace):
    """Perfetto drops a slice that outlives the one around it, and an "X" with no duration. We keep and count both.
    It shows the rows that only restate others, which we leave out."""
    theirs = {bytes.fromhex(name).decode(): int(count) for name, count in perfetto(trace, WORK)}
    ours = by_name(trace)
    assert all(ours.get(name, 0) >= count for name, count in theirs.items()) and theirs
    assert sum(ours.values()) - sum(theirs.values()) <= sum(
        problems(trace).get(key, 0) for key in ("overlapping_scopes", "open_scopes")
    )


@unsanitized
def test_fresh_clang_trace():
    need("clang++")
    Path("main.cpp").write_text('#include <map>\n#include <string>\nstd::map<std::string, int> names{ { "a", 1 } };\n')
    run("clang++", "-c", "-ftime-trace", "-ftime-trace-granularity=50", "main.cpp")
    check_against_perfetto("main.json")


@unsanitized
def test_fresh_cmake_trace():
    Path("CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.21)\nproject(small NONE)\n")
    run("cmake", "-B", "out", "-G", "Ninja", "--profiling-format=google-trace", "--profiling-output=cmake.json")
    check_against_perfetto("cmake.json")


# Other people's traces are not in the repository. These run where a copy of them lies beside it.
@unsanitized
@pytest.mark.parametrize("trace", sorted(PUBLIC.glob("*.json*")), ids=lambda path: path.name)
def test_public_trace(trace):
    check_against_perfetto(trace)
    lapse("export", trace, "-o", "copy.json")
    assert rows("copy.json") == rows(trace)
