"""What clang, PyTorch, TensorFlow and Bazel mean by what they write, and files that share a clock."""
import json
from pathlib import Path

import pytest
import written
from building import need
from harness import ROOT, counts, fields, info, lapse, marks, paths, problems, report, rows, run, unsanitized

PUBLIC = ROOT.parent / "shared/traces/public"
WALL_NS = 1_700_000_000 * 10**9


def scope(name, ts, dur, pid=1, tid=1, **more):
    return {"ph": "X", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, **more}


def title(name, pid, tid=None):
    return {"ph": "M", "name": "thread_name" if tid else "process_name", "pid": pid, "tid": tid, "args": {"name": name}}


def save(*events, path="trace.json", sort_keys=False, **keys):
    Path(path).write_text(json.dumps({"traceEvents": events, **keys}, sort_keys=sort_keys))
    return path


def self_ns(trace):
    return sum(row["self_ns"] or 0 for row in report(trace)["scopes"])


def public(name):
    if not (PUBLIC / name).exists():
        pytest.skip("other people's traces are not in the repository")
    return PUBLIC / name


def include(ts, end, file):
    common = {"name": "Source", "cat": "Source", "id": 0, "pid": 1, "tid": 1}
    return {"ph": "b", "ts": ts, "args": {"detail": file}, **common}, {"ph": "e", "ts": end, **common}


def test_clangs_totals_are_no_work_and_its_includes_nest():
    trace = save(
        *include(20, 50, "inner.h"),
        *include(10, 70, "outer.h"),
        scope("ParseClass", 60, 20),
        scope("Frontend", 5, 90),
        scope("Total Frontend", 0, 90, tid=2, args={"count": 1, "avg ms": 0}),
        scope("Total price", 0, 1, tid=3, args={"count": 1}),
    )
    assert paths(trace) == {
        "Frontend": 1,
        "Frontend;Source": 1,
        "Frontend;Source;Source": 1,
        "Frontend;Source;ParseClass": 1,
        "Total price": 1,
    }
    assert (rows(trace)["Source"]["total_ns"], self_ns(trace), problems(trace)) == (60000, 91000, {})
    assert len(info(trace)["threads"]) == 2


def check_compilation(trace):
    assert self_ns(trace) == rows(trace)["ExecuteCompiler"]["total_ns"] > rows(trace)["Source"]["total_ns"]
    assert (len(info(trace)["threads"]), problems(trace)) == (1, {}) and info(trace)["start_unix_ns"] > WALL_NS


@unsanitized
def test_self_times_of_a_fresh_compilation_add_up_to_it():
    need("clang++")
    Path("main.cpp").write_text("#include <map>\nstd::map<int, int> numbers{ { 1, 1 } };\n")
    run("clang++", "-c", "-ftime-trace", "-ftime-trace-granularity=50", "main.cpp")
    check_compilation("main.json")


def test_self_times_of_clang_19_add_up():
    check_compilation(public("clang19-win.json"))


def test_pytorch_counts_each_piece_of_work_once():
    gpu = {"pid": 0, "tid": 7}
    trace = save(
        scope("forward", 10, 40, cat="user_annotation"),
        scope("cudaMalloc", 11, 1, cat="cuda_runtime"),
        {"ph": "f", "name": "ac2g", "cat": "ac2g", "id": 1, "bp": "e", "pid": 1, "tid": 1, "ts": 11},
        scope("gemm", 20, 30, cat="kernel", **gpu),
        scope("forward", 20, 30, cat="gpu_user_annotation", **gpu),
        scope("Stream Sync", 40, 15, cat="cuda_sync", **gpu),
        scope("PyTorch Profiler (0)", 0, 90, pid="Spans", tid="PyTorch Profiler", cat="Trace"),
        title("python", 0),
        {"ph": "M", "name": "process_labels", "pid": 0, "args": {"labels": "GPU 0"}},
    )
    totals = {"forward": 40000, "GPU/forward": 30000, "gemm": 30000, "cudaMalloc": 1000}
    assert {name: row["total_ns"] for name, row in rows(trace).items()} == totals
    assert (self_ns(trace), problems(trace)) == (70000, {})
    assert fields(trace, "marks", "Stream Sync") == [("duration_ns", 15000, "i64")]
    assert [process["name"] for process in info(trace)["processes"]] == ["", "python (GPU 0)"]


@pytest.mark.parametrize("name", ["torch-cuda-alexnet.json.gz", "torch-rocm.json.gz", "tensorflow-gpu.json"])
def test_healthy_public_trace_prints_no_warning(name):
    assert lapse("report", public(name)).stderr == ""


@pytest.mark.parametrize(
    "value",
    [[[8, 16], [16, 4]], ["float", 'a "b"\n'], [], [1.5, True, None, {"key": [{}]}]],
    ids=["shapes", "texts", "empty", "mixed"],
)
def test_list_is_one_value(value):
    trace = save(scope("call", 0, 1, args={"list": value, "in": {"list": value, "next": 1}}))
    text = json.dumps(value, separators=(",", ":"))
    expected = [("list", text, "string"), ("in.list", text, "string"), ("in.next", 1, "i64")]
    assert fields(trace, "scopes", "call") == expected
    lapse("export", trace, "-o", "copy.json")
    assert fields("copy.json", "scopes", "call") == expected


def test_list_past_a_limit_is_cut_and_counted():
    deep = json.loads("[" * 200 + "]" * 200)
    trace = save(scope("call", 0, 1, args={"deep": deep, "long": [1] * 10**5, "next": 1}))
    assert [len(str(value)) for _, value, _ in fields(trace, "scopes", "call")] == [128, 65536, 1]
    assert problems(trace) == {"cut_texts": 2}


def test_openusd_means_a_list_as_a_repeated_key():
    trace = save(scope("call", 0, 1, libTraceCatId=0, args={"i": [3, 4]}))
    assert fields(trace, "scopes", "call") == [("i", 3, "i64"), ("i", 4, "i64")]


def test_tensorflow_1_counts_each_kernel_once_and_apart_from_its_launch():
    flow = {"name": "x", "cat": "DataFlow", "id": 0, "pid": 1, "tid": 1}
    trace = save(
        *(scope("MatMul", 10, 5 if pid == 1 else 20, pid=pid) for pid in (1, 2, 3, 4)),
        {"ph": "s", "ts": 11, **flow},
        {"ph": "t", "ts": 14, **flow},
        title("/job:localhost/replica:0/task:0/gpu:0 Compute", 1),
        title("/gpu:0/stream:all Compute", 2),
        title("/gpu:0/stream:12 Compute", 3),
        title("/gpu:1/stream:all Compute", 4),
    )
    assert {name: row["total_ns"] for name, row in rows(trace).items()} == {"MatMul": 5000, "GPU/MatMul": 40000}
    assert [(row["count"], row["open"]) for row in report(trace, "--view", "flows")["flows"]] == [(1, 0)]


def test_public_tensorflow_trace_has_each_kernel_and_copy_once():
    found = counts(public("tensorflow-gpu.json"))
    assert sum(count for name, count in found.items() if name.startswith("GPU/")) == 38 + 4 + 2


def test_tensorflow_2_leaves_out_the_rows_that_it_derived():
    threads = {
        "/device:GPU:0": ["Stream #13(Compute)", "XLA Ops", "TensorFlow Ops", "Steps"],
        "/device:TPU:0": ["XLA Ops", "XLA Modules"],
        "/host:CPU": ["Steps"],
    }
    events = []
    for pid, (process, names) in enumerate(threads.items(), 1):
        events.append(title(process, pid))
        for tid, name in enumerate(names, 1):
            events += [title(name, pid, tid), scope(f"{pid} {name}", 0, 1, pid, tid)]
    assert counts(save(*events)) == {"GPU/1 Stream #13(Compute)": 1, "2 XLA Ops": 1, "3 Steps": 1}


def test_bazels_critical_path_is_marks():
    trace = save(
        scope("action 'Compiling a.cc'", 0, 9, tid=0, cat="critical path component", args={"tid": 5}),
        scope("Compiling a.cc", 0, 9, tid=5, cat="action processing"),
    )
    assert (counts(trace), marks(trace)) == ({"Compiling a.cc": 1}, {"action 'Compiling a.cc'": 1})


def starts(*traces):
    found = lapse("sql", "--format", "json", *traces, "SELECT name, start_ns FROM scopes").stdout
    return {row["name"]: row["start_ns"] for row in json.loads(found)}


@pytest.mark.parametrize("sort_keys", [False, True])
def test_files_keep_their_places_on_the_wall_clock(sort_keys):
    files = {
        "pytorch": (7000, {"baseTimeNanoseconds": WALL_NS + 1}),
        "clang": (10, {"beginningOfTime": WALL_NS // 1000 + 2000}),
        "bazel": (-5, {"otherData": {"build_id": "1", "profile_start_ts": WALL_NS // 10**6 + 3}}),
        "since 1970": (WALL_NS // 1000 + 1000, {}),
        "no clock": (123456, {"other": {"baseTimeNanoseconds": WALL_NS}}),
    }
    for name, (ts, keys) in files.items():
        save(scope(name, ts, 1), path=name, sort_keys=sort_keys, **keys)
    expected = {"since 1970": 0, "clang": 1010000, "bazel": 1995000, "pytorch": 6000001, "no clock": 0}
    assert starts(*files) == expected
    for name in files:
        lapse("export", name, "-o", f"{name}.json")
    assert starts(*(f"{name}.json" for name in files)) == expected


@pytest.mark.parametrize("later_ns", [4000, -4000])
def test_import_and_recording_share_the_wall_clock(later_ns):
    trace = written.Trace()
    trace.process().thread().scope(0, 10, "recorded")
    save(scope("imported", 0, 1), baseTimeNanoseconds=info(trace.save())["start_unix_ns"] + later_ns)
    assert starts("trace.json", "trace.lapse") == {"recorded": max(-later_ns, 0), "imported": max(later_ns, 0)}


@pytest.mark.parametrize("copy", ["copy.json", "copy.pftrace", "copy.lapse"])
def test_ranks_keep_their_numbers(copy):
    files = [
        save(
            scope("step", 0, 1 + rank),
            title("python", 1),
            path=f"rank{rank}.json",
            distributedInfo={"pg_config": [{"rank": 9}], "rank": rank, "world_size": 8},
        )
        for rank in (5, 0)
    ]
    lapse("export", *files, "-o", copy)
    assert sorted((row["name"], row["rank"]) for row in info(copy)["processes"]) == [("python", 0), ("python", 5)]
    assert rows(files[0], files[1], "--process", "rank:5")["step"]["total_ns"] == 6000
