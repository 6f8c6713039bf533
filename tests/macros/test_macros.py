"""<lapse/trace.h> under each compiler and language: on, off, and compiled out."""
from pathlib import Path

import pytest
from building import STRICT, need
from harness import LIBDIR, ROOT, counters, fields, lapse, marks, paths, problems, program, record, run, unsanitized

PROGRAMS = Path(__file__).parent / "programs"
COMPILERS = [
    ("gcc", "-xc", "-std=c11"),
    ("clang", "-xc", "-std=c11"),
    ("g++", "-xc++", "-std=c++17"),
    ("clang++", "-xc++", "-std=c++17"),
]


def chain(*names):
    return {";".join(names[: length + 1]): 1 for length in range(len(names))}


PATHS = {
    **chain("all_twelve", "scope", "all_twelve (part)", "dynamic", "all_twelve [suffix]"),
    **chain("without_semicolons", "bare", "without_semicolons (bare)", "bare dynamic", "without_semicolons [bare]"),
    **chain("left", "right"),
    **chain("constant", "parameter", "with fields"),
    "turn": 3,
    "jumped out of": 1,
    "returned from": 1,
    "after": 1,
}


def compile_forms(compiler, *flags):
    need(compiler[0])
    run(*compiler, *STRICT, "-I", ROOT / "include", PROGRAMS / "forms.c", *flags, "-o", "forms")


@unsanitized
@pytest.mark.parametrize("compiler", COMPILERS, ids=lambda compiler: compiler[0])
def test_every_form_records_and_evaluates_its_arguments_only_then(compiler):
    compile_forms(compiler, "-O2", "-L", LIBDIR, f"-Wl,-rpath,{LIBDIR}", "-llapse")
    assert run("./forms").stdout == "0\n"
    assert lapse("record", "./forms").stdout == "12\n"
    assert (paths("trace.lapse"), problems("trace.lapse")) == (PATHS, {})
    assert marks("trace.lapse") == {
        "marker": 1,
        "dynamic marker": 1,
        "twice": 2,
        "branch": 1,
        "dynamic branch": 1,
        "last branch": 1,
    }
    assert counters("trace.lapse") == {
        "delta": -3,
        "dynamic delta": 4,
        "value": 5,
        "dynamic value": 6,
        "code": 7,
        "bare code": 3,
        "branches": 111,
        "branch value": 2,
        "size": 8,
    }
    assert fields("trace.lapse", "scopes", "with fields") == [
        ("rows", 9, "i32"),
        ("late", "no", "string"),
        ("late", 1, "i32"),
    ]


@unsanitized
@pytest.mark.parametrize("compiler", COMPILERS, ids=lambda compiler: compiler[0])
@pytest.mark.parametrize("switch", ["-DTRACE_DISABLE", "-DTRACE_ENABLE=0"])
def test_compiled_out_they_need_no_library(compiler, switch):
    compile_forms(compiler, switch)
    assert run("./forms", env={"LAPSE_OUTPUT": "trace.lapse"}).stdout == "0\n"


def test_classes_build_no_name_while_nobody_listens():
    assert run(program("macros_classes")).stdout == "0\n"


def test_classes_record_every_kind_of_key_and_argument():
    trace = record(program("macros_classes"))
    long_name = "a name that is too long to lie inside a std::string"
    whole, suffixed = "{anonymous}::Collector (part)", "{anonymous}::Collector [suffix]"
    assert {path.replace("(anonymous namespace)", "{anonymous}"): count for path, count in paths(trace).items()} == {
        **chain("vexing", "built!", "token", long_name, "ab", "viewed"),
        **chain("thrown through", "thrown through too"),
        **chain("with arguments", "with fields"),
        **chain(whole, suffixed, "event"),
        **chain(whole, suffixed, "fixed"),
        **chain(whole, suffixed, long_name),
        "caught": 1,
        "interval": 1,
    }
    assert (marks(trace), problems(trace)) == ({"token": 2, "viewed": 1, "fixed": 1}, {})
    assert counters(trace) == {"built counter": 2, "counter": 123.5}
    assert [(key, value) for key, value, _ in fields(trace, "scopes", "with arguments")] == [
        ("rows", -3),
        ("exact", 1),
        ("rows", str(1 << 63)),
        ("ratio", 1.5),
        ("text", 'q"\n'),
        ("mode", 7),
        ("token", "token"),
        ("rows", 4),
    ]
