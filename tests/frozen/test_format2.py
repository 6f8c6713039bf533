"""What the second release added.

The traces whose names end in 2 are of format 2, and test_frozen.py holds them to their stored reports. Four are
recordings of program2.c: packed, packed after a kill, killed, and in a ring. The written one has the deferred records
that those lack, and kinds that no release knows. sampled2 is a recording of a pipeline by `lapse record
--sample`, and ragged2 a written one with every entry, column and flag of sample blocks. filtered2 and held2 are
recordings with --exclude-name and --min-duration: packed, and killed while begins were held. metered2 is a written one
with readings of each form, and looks; waited2 is a recording of tests/usage/programs/waits.c, killed during a wait."""
import json
from pathlib import Path

import sampled
from building import LINKED, STRICT
from harness import counts, lapse, record, run, unsanitized

HERE = Path(__file__).parent
HEADERS = HERE / "include/2"  # a copy of that release's


def test_stored_records_of_unknown_kinds_outlive_a_repack():
    lapse("export", HERE / "traces/written2.lapse", "-o", "repacked.lapse")
    lapse("export", "repacked.lapse", "-o", "out.json")
    events = {event["name"]: event for event in json.loads(Path("out.json").read_text())["traceEvents"]}
    assert events["READING"]["args"].items() >= dict(who="core", delta=-3, share=0.5, note="hot", extra=1).items()
    assert "NOTICE" in events


@unsanitized
def test_program_on_the_frozen_headers_records_what_it_did():
    run("cc", *STRICT, "-D_DEFAULT_SOURCE", "-I", HEADERS, HERE / "program2.c", *LINKED, "-o", "program2")
    assert counts(record("./program2")) == counts(HERE / "traces/packed2.lapse")


@unsanitized
def test_reader_on_the_frozen_headers_runs_with_todays_libraries():
    run("c++", "-std=c++17", *STRICT, "-I", HEADERS, HERE / "reader2.cpp", *LINKED, "-o", "reader2")
    assert run("./reader2", sampled.game().save()).stdout.splitlines() == [
        "request flow=0 cpu=0",
        "3 scopes",
        "3 flows",
        "3 of request 17",
        "load 20",
    ]
