"""<lapse/lapse.h>: recorded, and forwarded to another tool."""
import shutil
from pathlib import Path

import pytest
from building import STRICT, need
from harness import LIBDIR, ROOT, counts, fields, info, marks, problems, program, record, report, run, sql, unsanitized
from nvtx_guests import INJECTOR, forwarded

MODEL = program("annotate_model")
COUNTS = {"macro": 1, "disk/read": 1, "widé": 1, "disk/request": 1}
CALLS = """thread boss
domain disk
category disk/io=1
push /macro
mark /marker
counter bytes=2
counter bytes=2
counter bytes=5
push disk/read category=1 color=ffff6347 i32=-7
push /widé
pop /
pop disk/
pop /
mark disk/number u64=18446744073709551615
mark disk/number i64=-9223372036854775808
mark disk/number f64=0.1
mark disk/number u32=7
mark disk/number f32=2.5
start disk/request
resource disk/queue type=30001
release queue
stream copies=5
lock disk/journal
acquire journal
failed journal
acquire journal
success journal
release journal
destroy journal
thread helper
end disk/request
destroy disk""".splitlines()


def test_everything_is_recorded_with_its_attributes():
    trace = record(MODEL, "everything")
    assert (counts(trace), marks(trace), problems(trace)) == (COUNTS, {"marker": 1, "disk/number": 5}, {})
    assert sql(trace, "SELECT category, color, value FROM scopes JOIN fields ON owner_id = id") == [
        ("io", "#ff6347", -7)
    ]
    assert [kind for _, _, kind in fields(trace, "marks", "number")] == ["u64", "i64", "f64", "u32", "f32"]
    assert [(row["name"], row["type"]) for row in info(trace)["resources"]] == [
        ("queue", "pthread mutex"),
        ("copies", "CUDA stream"),
    ]
    assert [(row["acquisitions"], row["failures"]) for row in report(trace, "--view", "locks")["locks"]] == [(1, 1)]
    assert [thread["thread"] for thread in info(trace)["threads"]] == ["boss", "helper"]


def test_a_scoped_process_range_ends_however_its_block_does():
    run(MODEL, "scoped_process_range")
    trace = record(MODEL, "scoped_process_range")
    holders = "SELECT kind, m.name FROM scopes LEFT JOIN marks m ON time_ns BETWEEN start_ns AND end_ns ORDER BY 2 DESC"
    assert sql(trace, holders) == [("range", "inside"), ("range", None)] and problems(trace) == {}


def test_tool_gets_each_call_whether_or_not_lapse_records():
    assert forwarded(MODEL, "everything") == CALLS
    assert forwarded(MODEL, "everything", env={"LAPSE_OUTPUT": "trace.lapse"}) == CALLS
    assert counts("trace.lapse") == COUNTS


def test_nothing_is_forwarded_to_our_own_injector_under_any_name():
    shutil.copy(INJECTOR, "renamed.so")
    run(
        MODEL,
        "everything",
        env={"LAPSE_OUTPUT": "trace.lapse", "NVTX_INJECTION64_PATH": str(Path("renamed.so").resolve())},
    )
    assert counts("trace.lapse") == COUNTS


def test_tool_that_does_not_load_is_said_once():
    assert len(run(MODEL, "everything", env={"NVTX_INJECTION64_PATH": "/no/such/tool.so"}).stderr.splitlines()) == 1


@pytest.mark.parametrize("scenario", ["caches", "checked"])
def test_answers_are_the_same_with_and_without_a_recording(scenario):
    run(MODEL, scenario)
    assert problems(record(MODEL, scenario)) == {}


def test_plain_forms_record_without_the_bad_part_and_count_it():
    trace = record(MODEL, "unchecked")
    assert sql(trace, "SELECT domain, name, category FROM marks") == [("net", "kept", None)] * 3
    assert problems(trace) == dict.fromkeys(
        [
            "foreign_strings",
            "foreign_categories",
            "unmatched_ends",
            "unknown_ranges",
            "misordered_lock_steps",
            "bad_handles",
        ],
        1,
    )


def test_stray_pop_never_reaches_the_tool():
    assert not [line for line in forwarded(MODEL, "unchecked") if line.startswith("pop")]


@unsanitized
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(
    "source,scenario", [("annotate/programs/model.c", "everything"), ("span/programs/spans.c", "basics")]
)
def test_headers_work_from_cpp(compiler, source, scenario):
    need(compiler)
    run(
        compiler,
        "-xc++",
        "-std=c++17",
        *STRICT,
        "-I",
        ROOT / "include",
        "-I",
        ROOT / "tests/support",
        ROOT / "tests" / source,
        "-L",
        LIBDIR,
        f"-Wl,-rpath,{LIBDIR}",
        "-llapse",
        "-o",
        "program",
    )
    in_c = program(source.replace("/programs/", "_")[:-2])
    assert forwarded("./program", scenario) == forwarded(in_c, scenario) != []


@unsanitized
def test_wrong_type_of_resource_does_not_compile():
    def compiles(kind):
        source = (
            f"#include <lapse/lapse.h>\npthread_cond_t c; lapse_object f(void) {{ return lapse_object_{kind}(&c); }}"
        )
        return (
            run(
                "cc", "-xc", "-", "-fsyntax-only", *STRICT, "-I", ROOT / "include", input=source, status=None
            ).returncode
            == 0
        )

    assert compiles("condition") and not compiles("mutex")


@unsanitized
def test_first_annotation_may_come_from_inside_the_allocator():
    assert forwarded(program("annotate_allocator"), env={"LAPSE_OUTPUT": "trace.lapse"}) == ["mark /ours"]
    assert marks("trace.lapse")["ours"] == 1
