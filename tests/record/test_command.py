"""`lapse record`, and what every command says of input that it can't use."""
import os
import subprocess
from pathlib import Path

import pytest
import written
from harness import LAPSE, counts, info, lapse, marks, program, record, run

EVENTS = program("record_events")
READERS = [("report",), ("info",), ("export", "-o", "out.json"), ("view", "-o", "out.html")]


def test_leaves_one_packed_file_and_passes_on_the_status():
    result = lapse("record", "--", EVENTS, "exit_status", 7, status=7)
    assert os.listdir() == ["trace.lapse"] and Path("trace.lapse").is_file() and result.stdout == ""
    assert info("trace.lapse")["outcome"] == {"exit_status": 7, "signal": None}
    assert info("trace.lapse")["command"] == f"{EVENTS} exit_status 7"


def test_command_keeps_its_input_and_its_own_flags():
    assert lapse("record", "sh", "-c", 'cat; echo "$0"', "--ring", input="in ").stdout == "in --ring\n"


def test_earlier_traces_move_to_numbered_names():
    record(EVENTS, "threads", 1, 1)
    run(EVENTS, "threads", 2, 1, env={"LAPSE_OUTPUT": "trace.lapse"})
    assert "trace.2.lapse" in lapse("record", EVENTS, "threads", 3, 1).stderr
    assert [counts(f"trace{part}.lapse")["outer"] for part in (".1", ".2", "")] == [1, 2, 3]


def test_reading_under_the_output_variable_leaves_the_trace_where_it_is():
    record(EVENTS, "threads", 1, 1)
    assert "outer" in lapse("report", env={"LAPSE_OUTPUT": "trace.lapse"}).stdout
    assert os.listdir() == ["trace.lapse"]


@pytest.mark.parametrize("path", ["notes", "folder"])
def test_anything_else_at_the_path_is_left_alone(path):
    Path("folder").mkdir()
    for file in ("notes", "folder/notes"):
        Path(file).write_text("mine")
    assert "is not a trace" in lapse("record", "-o", path, EVENTS, "exit_status", 0, status=2).stderr
    [warning] = run(EVENTS, "threads", 1, 4, env={"LAPSE_OUTPUT": path}).stderr.splitlines()
    assert "something other than a trace" in warning and "runs on" in warning
    assert {str(file): file.read_text() for file in Path().rglob("*") if file.is_file()} == {
        "notes": "mine",
        "folder/notes": "mine",
    }


def test_file_that_the_user_put_in_the_folder_is_kept():
    result = lapse("record", "sh", "-c", f"{EVENTS} exit_status 0; echo mine > trace.lapse/notes")
    assert "stays a folder" in result.stderr and Path("trace.lapse/notes").read_text() == "mine\n"
    assert marks("trace.lapse") == {"mark": 1}


def test_second_run_does_not_disturb_one_that_is_still_going():
    with subprocess.Popen(
        [LAPSE, "record", "sh", "-c", f"echo; read _; {EVENTS} exit_status 0"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as first:
        first.stdout.readline()
        assert "still writing" in lapse("record", EVENTS, "exit_status", 0, status=2).stderr
    assert marks("trace.lapse") == {"mark": 1}


@pytest.mark.parametrize(
    "arguments,words",
    [
        (("-o", "no/such/folder", "true"), "No such file"),
        (("no-such-command",), "no such command"),
        (("./plain",), "chmod +x"),
        (("plain",), "./plain"),
        (("-o", "-", "true"), "standard output"),
        ((), "needs a command"),
        (("--ring", "lots", "true"), "lots"),
        (("--ring", "1K", "true"), "too small"),
        (("--rnig", "1M", "true"), "--ring"),
    ],
)
def test_wrong_call_is_explained_and_leaves_nothing(arguments, words):
    Path("plain").touch()
    assert words in lapse("record", *arguments, status=2).stderr
    assert os.listdir() == ["plain"]


def test_run_with_no_events_says_why_that_may_be():
    for result in (lapse("record", EVENTS, "nothing"), lapse("report")):
        assert "holds no events" in result.stderr and "TRACE_DISABLE" in result.stderr


def test_filter_that_lets_nothing_through_is_named():
    assert "LAPSE_FILTER=wran" in lapse("record", program("span_spans"), "basics", env={"LAPSE_FILTER": "wran"}).stderr


def test_page_never_takes_the_place_of_a_trace():
    for path in "a.lapse", "b.lapse":
        record(EVENTS, "nothing", trace=path)
    assert ".html" in lapse("view", "a.lapse", "-o", "b.lapse", status=2).stderr
    assert counts("b.lapse") == {}


def test_displacing_another_tool_is_said():
    assert "displaces /opt/tool.so" in lapse("record", "true", env={"NVTX_INJECTION64_PATH": "/opt/tool.so"}).stderr


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize(
    "content,words",
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"\x7fELF" + bytes(300), "is a program"),
        (written.block(written.TRACE, written.entry(16, "run", ""), version=3), "newer"),
    ],
)
def test_unusable_trace_is_explained(command, content, words):
    if content is not None:
        Path("trace.lapse").write_bytes(content)
    result = lapse(*command, status=2)
    assert "trace.lapse" in result.stderr and words in result.stderr
    assert result.stdout == "" and not list(Path().glob("out*"))


@pytest.mark.parametrize("command", ["record", "top", "report", "export", "diff", "view", "sql", "info"])
def test_help_has_examples(command):
    assert f"lapse {command}" in lapse(command, "--help").stdout.partition("Examples:")[2]
