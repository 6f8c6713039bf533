"""Users' names and paths where people read or paste them: long C++ names, CSV cells, and suggested commands."""
import csv
import io
import os
import pty
import subprocess
from pathlib import Path

import pytest
import written
from harness import LAPSE, counts, lapse, program, run

PXR = "pxrInternal_v0_25_5__pxrReserved__::"
VECTOR = "std::vector<std::pair<std::string, int>, std::allocator<std::pair<std::string, int> > >"
FUNCTIONS = {
    "Open": f"static {PXR}UsdStageRefPtr {PXR}UsdStage::Open(const std::string&, {PXR}UsdStage::InitialLoadSet)",
    "insert_all": f"{VECTOR} app::Table<{VECTOR}>::insert_all({VECTOR} const&) const [with T = {VECTOR}]",
    "operator<<": f"std::ostream& app::io::operator<<(std::ostream&, {VECTOR} const&, {VECTOR} const&)",
    "deepest": "::".join(f"namespace_{n}" for n in range(20)) + "::deepest",
    "with_lambda": f"app::Pool::with_lambda({VECTOR})::<lambda({VECTOR})>",
    "hidden": f"void (anonymous namespace)::hidden<{VECTOR}>(auto (*)() -> {VECTOR})",
}


def trace_of(*names):
    trace = written.Trace()
    thread = trace.process().thread()
    for name in names:
        thread.begin(thread.now + 1, name).mark(thread.now, name)
    for name in names:
        thread.end(thread.now + 10)
    return trace.save()


def on_terminal(columns, *arguments):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "COLUMNS": str(columns), "NO_COLOR": "1"}
    subprocess.run([LAPSE, *arguments], stdout=theirs, env=environment, check=True)
    os.write(theirs, b"\0")
    text = b""
    while not text.endswith(b"\0"):
        text += os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return text[:-1].decode()


@pytest.mark.parametrize("view", ["summary", "tree", "marks", "slowest"])
def test_long_names_keep_their_function(view):
    trace_of(*FUNCTIONS.values())
    for text in lapse("report", "--view", view).stdout, on_terminal(70, "report", "--view", view):
        assert [name for name in FUNCTIONS if name not in text] == []
        assert "pxrInternal" not in text and [name for name in FUNCTIONS.values() if name in text] == []
    assert max(map(len, text.splitlines())) <= 70
    assert "pxrInternal" not in lapse("report", "--view", view, "--format", "markdown").stdout


def test_instances_of_a_template_are_told_apart():
    pairs = [("Mesh", "int"), ("Mesh", "int*"), ("Métal", "float"), ("Métal", "int")]
    trace = trace_of(*(f"app::Cache<{VECTOR}, {key}, {VECTOR}, {value}>::find(int)" for key, value in pairs), "other")
    notes = ["‹Mesh int>›", "‹Mesh int*›", "‹Métal float›", "‹Métal int›"]
    narrow = on_terminal(90, "report")
    for text in lapse("report").stdout, narrow, lapse("report", "--format", "markdown").stdout.replace("\\", ""):
        rows = [line for line in text.replace("&gt;", ">").splitlines() if "‹" in line]
        assert sorted(row[row.index("‹") : row.index("›") + 1] for row in rows) == sorted(notes)
        assert all("find" in row for row in rows)
    assert max(map(len, narrow.splitlines())) <= 90
    assert "‹" not in lapse("report", trace, "--name", "*Mesh*int>::find*").stdout


@pytest.mark.parametrize("columns", [40, 61, 80])
def test_line_that_is_too_wide_is_wrapped_and_keeps_its_figures(columns):
    trace = written.Trace()
    thread = trace.process().thread()
    thread.begin(0, "parent")
    for i in range(5):
        thread.begin(thread.now, f"child_number_{i}")
        thread.end(thread.now + 1234 * (i + 1))
    thread.end(thread.now + 10)
    trace.save()
    arguments = ("report", "--view", "slowest", "--name", "parent")
    text = on_terminal(columns, *arguments)
    assert text.split() == lapse(*arguments).stdout.split() and "child_number_4" in text
    assert max(map(len, text.splitlines())) <= columns


def test_other_names_stay_whole():
    names = [f"SELECT count({'a, ' * 50}b) FROM t", "pxrInternal_ alone", "a::b<" * 30, "short::name(int)"]
    text = lapse("report", trace_of(*names[:2], names[3])).stdout
    assert all(name in text for name in (*names[:2], names[3]))
    assert "a::b… " in lapse("report", trace_of(names[2])).stdout


def test_programs_get_whole_names():
    name = FUNCTIONS["Open"]
    trace_of(name)
    commands = [("report", "--format", each) for each in ("json", "csv", "usd")]
    commands += [("export", "--format", each) for each in ("chrome", "csv", "folded")]
    for command in *commands, ("sql", "SELECT name FROM scopes"):
        assert name in lapse(*command).stdout


def test_a_name_matches_as_it_is_shown():
    trace = trace_of(f"{PXR}UsdStage::Open", "other")
    for pattern in "UsdStage::Open", "pxrInternal_*":
        assert counts(trace, "--name", pattern) == {f"{PXR}UsdStage::Open": 1}
    assert "Did you mean 'UsdStage::Open'" in lapse("report", "--name", "UsdStage::Opne").stderr


@pytest.mark.parametrize("command", [("report",), ("export",), ("sql", "SELECT name FROM scopes")])
def test_csv_is_safe_for_spreadsheets_and_terminals(command):
    cells = {name: "'" + name for name in (" =1+1", "\u00a0 @a", "\n-1+2", "\u200b+3", "＝1")}
    cells |= {
        "\033[31mred\033[0m": "\\x1b[31mred\\x1b[0m",
        "a\u009b2J\b": "a\\u009b2J\\x08",
        " a=1": " a=1",
        "a\tb": "a\tb",
    }
    trace_of(*cells)
    found = csv.DictReader(io.StringIO(lapse(*command, "--format", "csv").stdout))
    assert {row["name"] for row in found} == set(cells.values())


@pytest.mark.parametrize("path", ["a b", "#7", "a>b", "a\\b", "-O2", "it's", "~", "{a,b}", "a\n'b\\", "é\033[m", "!x"])
def test_suggested_command_can_be_pasted(path):
    said = lapse("record", f"--output={path}", "--", program("report_one_scope")).stderr
    command = said[said.index("lapse report") :]
    assert "kneading" in run("bash", "-c", f"PATH={Path(LAPSE).parent}:$PATH; {command}").stdout
