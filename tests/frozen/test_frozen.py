"""The two promises: what was written against the first release, and what it stored, keep working.

traces/ has recordings of program.c (packed, finished, killed and in a ring), a serial capture of firmware, and two
written traces with the records that those lack. Between them they hold every record and entry of format 1. Beside each
is what that release said of it. Later releases may add keys."""
import json
from pathlib import Path

import pytest
from building import LINKED, STRICT
from harness import lapse, run, unsanitized

HERE = Path(__file__).parent
TRACES = sorted((HERE / "traces").glob("*.lapse"))


def holds(found, expected):
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == (pytest.approx(expected, rel=1e-9) if isinstance(expected, float) else expected)


@pytest.mark.parametrize("trace", TRACES, ids=lambda path: path.name)
def test_stored_trace_gives_its_stored_reports(trace):
    lapse("export", trace, "-o", "repacked.lapse")
    for command, expected in json.loads(trace.with_suffix(".json").read_text()).items():
        for path in trace, "repacked.lapse":
            assert holds(json.loads(lapse(*command.split(), path, "--format", "json").stdout), expected), command


def test_there_are_stored_traces():
    assert len(TRACES) >= 7


@unsanitized
def test_program_on_the_frozen_headers_runs_with_todays_libraries():
    run("cc", *STRICT, "-I", HERE / "include", HERE / "program.c", *LINKED, "-o", "program")
    assert run("./program").stdout.splitlines() == ["db/retry 1", "1 query 1", "2 use_macros 1", "1 read 4"]
