"""Code written for OpenUSD's Trace compiles against Lapse, with OpenUSD or without, and finds what it would there."""
import json
import re
import shutil
import signal
from pathlib import Path

import pytest
from building import LINKED, STRICT
from harness import LIBDIR, ROOT, counts, lapse, peer, problems, record, run, unsanitized

pytestmark = unsanitized

GUESTS = Path(__file__).parent / "guests"
LAPSE = (*STRICT, "-I", ROOT / "include", *LINKED)
DROP_IN = ("-I", ROOT / "include/lapse/openusd/paths", *LAPSE)


def compiled(folder, source, *flags, compiler="g++"):
    program = folder / Path(source).stem
    run(compiler, GUESTS / source, *flags, "-o", program, timeout=300)
    return program


def words(text):
    """OpenUSD's conversion of milliseconds to ticks is off by up to a few parts in a million."""
    return [
        pytest.approx(float(word), rel=1e-5) if re.fullmatch(r"\d+\.\d+", word) else word
        for word in re.split(r"(\s)", text)
    ]


@pytest.fixture(scope="module")
def original(tmp_path_factory, openusd):
    return compiled(tmp_path_factory.mktemp("original"), "api.cpp", *openusd)


@pytest.fixture(scope="module", params=["alone", "beside"])
def moved(request, tmp_path_factory, openusd):
    others = openusd if request.param == "beside" else ("-std=c++14",)
    return compiled(tmp_path_factory.mktemp(request.param), "api.cpp", *DROP_IN, *others)


def test_one_source_finds_the_same(original, moved):
    assert words(run(moved).stdout) == words(run(original).stdout)


def test_each_library_reads_what_the_other_wrote(original, moved):
    expected = words(run(original).stdout)
    for reader in (moved, original):
        shutil.copy("serialized.json", "given.json")
        assert words(run(reader).stdout) == expected


def test_its_json_is_a_trace(moved):
    run(moved)
    for name in ("chrome.json", "serialized.json"):
        assert json.loads(Path(name).read_text())["traceEvents"]
        assert counts(name) == {"{anonymous}::Frame": 1, "draw": 1, "timed": 1} and problems(name) == {}


def test_reports_take_nothing_from_the_trace(moved):
    trace = record(moved)
    assert counts(trace) == {"{anonymous}::Frame": 4, "draw": 4, "timed": 4, "A": 4, "B": 2, "C": 2}
    query = """SELECT DISTINCT s.name, s.category, p.name FROM scopes s JOIN scopes p ON p.id = s.parent_id
               WHERE s.name IN ('draw', 'timed') ORDER BY 1"""
    nested = lapse("sql", trace, "--format", "csv", query).stdout.split()[1:]
    assert nested == ["draw,Render,{anonymous}::Frame", "timed,Render,{anonymous}::Frame"]


@pytest.mark.parametrize("order", ["-DLAPSE_FIRST", "-DLAPSE_LAST"])
def test_pxr_h_takes_over_from_openusd_in_either_order(order, openusd, tmp_path):
    program = compiled(tmp_path, "beside.cpp", order, *LAPSE, *openusd)
    assert re.findall(r"1 samples +[| ]*(.*)", run(program).stdout) == ["Main Thread", "token", "with arguments"]
    assert counts(record(program)) == {"token": 1, "with arguments": 1}


@pytest.fixture(scope="module")
def collecting(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("collecting"), "collecting.cpp", "-std=c++17", *DROP_IN, compiler="clang++")


@pytest.mark.parametrize(
    "way,later",
    [
        ("clear", "3"),
        ("pause", "4"),
        ("ring", "3"),
        ("fork", "3 3"),
        ("fork-while-collecting", "0 3"),
        ("earlier", "1 1 1 4"),
        ("deep", "50003 50003 1 1 1"),
        ("race", "100000 3"),
        ("adjust", "90000 40000 3"),
    ],
)
def test_each_event_is_collected_once(collecting, way, later):
    assert run(collecting, way).stdout.split() == ["0", "2", *later.split()]


def test_collected_events_survive_a_kill(collecting):
    run(collecting, "kill", env={"LAPSE_OUTPUT": "killed.lapse"}, status=-signal.SIGKILL)
    assert counts("killed.lapse")["step"] == 5


def test_global_trace_prints_a_report_at_exit():
    source = '#include <lapse/pxr.h>\nint main(void) { TRACE_SCOPE("stage"); return 3; }'
    compiler = ("cc", "-x", "c", "-", "-x", "none", "-I", ROOT / "include")
    run(*compiler, "-L", LIBDIR, f"-Wl,-rpath,{LIBDIR}", "-llapse", "-o", "shared", input=source)
    run(*compiler, LIBDIR / "liblapse.a", "-pthread", "-ldl", f"-Wl,-rpath,{LIBDIR}", "-o", "static", input=source)
    for value, expected in {"1": 1, "True": 1, "on": 1, "0": 0, "only": 0, "": 0}.items():
        result = run("./shared", env={"PXR_ENABLE_GLOBAL_TRACE": value}, status=3)
        assert (result.stdout.count("1 samples    | stage\n"), result.stderr) == (expected, "")
    result = run("./static", env={"PXR_ENABLE_GLOBAL_TRACE": "1"}, status=3)
    assert result.stdout == "" and "lapse record" in result.stderr


TOKEN = re.compile(r"~?\w+|::|\S")


def public_names(text):
    """(class or "", name) for each class, function, type and enumerator that a header declares for its users."""
    text = re.sub(r"//.*|/\*(?s:.*?)\*/|^ *#(?:.*\\\n)*.*", "", text, flags=re.M)
    for kinds, name in re.findall(r"TF_DECLARE_(\w+)_PTRS\((\w+)\)", text):
        yield from (("", name + end) for kind, end in (("WEAK", "Ptr"), ("REF", "RefPtr")) if kind in kinds)
    yield from (("", name) for name in re.findall(r"TF_DECLARE_PUBLIC_TOKENS\((\w+)", text))
    text = re.sub(r"template *<[^;{}()]*>|decltype.*|\b(TF_|TRACE_API|PXR_|ARCH_)\w*(\([^)]*\))?", "", text)
    blocks, statement = [{"name": "", "kind": "struct", "is_public": True}], []
    for token in TOKEN.findall(text):
        block, owner = blocks[-1], "::".join(each["name"] for each in blocks[1:])
        is_public = all(each["is_public"] for each in blocks)
        if token == ":" and statement[-1:] in (["public"], ["protected"], ["private"]) and len(statement) == 1:
            block["is_public"], statement = statement != ["private"], []
        elif token in "{;}" or (token == "," and block["kind"] == "enum"):
            line = " ".join(statement)
            declared = re.match(r"(class|struct|enum)(?: class)? (\w*)", line + " ") if token == "{" else None
            member = re.match(r"using (\w+)|(?!friend|.*operator|class)[^(=]*?(\b\w+) [(=]", line)
            name = declared[2] if declared else member and (member[1] or member[2])
            name = statement[0] if block["kind"] == "enum" and statement else name
            if is_public and name and name != block["name"] and (owner or name.startswith("Trace")):
                yield owner.rstrip(":") if block.get("is_scoped", True) else owner.rpartition("::")[0], name
            if token == "{":
                kind = declared[1] if declared else "code"
                blocks.append({"name": name if declared else "", "kind": kind, "is_public": kind in ("struct", "enum")})
                blocks[-1]["is_scoped"] = kind != "enum" or "class" in statement
            elif token == "}":
                blocks.pop()
            statement = []
        else:
            statement.append(token)


def probe(owner, name):
    """A line of C++ that compiles if the name exists."""
    if not owner:
        return f"using pxr::{name};"
    if owner.endswith("Type"):
        return f"static_assert(sizeof pxr::{owner}::{name});"
    return f"struct Probe : pxr::{owner} {{ using pxr::{owner}::{name}; }};"


def test_every_public_name_is_offered_or_explained(openusd):
    headers = sorted((peer("python") / "include/pxr/base/trace").glob("*.h"))
    names = sorted({name for path in headers for name in public_names(path.read_text())})
    macros = sorted(
        {name for path in headers for name in re.findall(r"^# *define (TRACE_\w+)", path.read_text(), re.M)}
    )
    assert len(names) > 250 and {("TraceCollector", "BeginEventAtTime"), ("TraceEvent", "Timespan")} <= set(names)

    lines = [f"namespace n{number} {{ {probe(*name)} }}" for number, name in enumerate(names)]
    lines += [f"#ifndef {name}\n#line {len(names) + number}\n#error\n#endif" for number, name in enumerate(macros, 1)]
    includes = "".join(f"#include <pxr/base/trace/{path.name}>\n" for path in headers)
    source = f'{includes}#line 1 "probe"\n' + "\n".join(lines)
    errors = run("g++", "-fsyntax-only", "-x", "c++", "-", *DROP_IN, *openusd, input=source, status=None).stderr
    assert len(re.findall(r"^probe:\d+:\d+: error", errors, re.M)) == errors.count(" error:")
    every = ["::".join(filter(None, name)) for name in names] + macros
    missing = {every[int(line) - 1] for line in re.findall(r"^probe:(\d+):\d+: error", errors, re.M)}

    table = (ROOT / "docs/openusd.md").read_text().partition("## What is not offered")[2].partition("\n## ")[0]
    explained = {
        name for row in re.findall(r"^\| (`.*) \| \w.* \|$", table, re.M) for name in re.findall(r"`(.*?)`", row)
    }
    assert sorted(name for name in missing if name.partition("::")[0] not in missing - {name}) == sorted(explained)


def test_pxr_h_leaves_a_programs_own_names_and_flags_alone():
    source = """#include <lapse/pxr.h>
        PXR_NAMESPACE_USING_DIRECTIVE
        struct TfToken { const char *GetText() const { return "token"; } };
        int pause, y0;
        int main() { TRACE_SCOPE_DYNAMIC(TfToken()); return pause + y0; }"""
    flags = ("-std=c++14", "-fno-exceptions", "-fno-rtti", "-Wpedantic", "-Wshadow", "-Wold-style-cast", *STRICT)
    run("clang++", "-fsyntax-only", "-x", "c++", "-", *flags, "-I", ROOT / "include", input=source)
