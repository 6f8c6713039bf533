"""What a later release writes is skipped for every figure, shown by exports, and kept by packing."""
import json
import struct
from pathlib import Path

import pytest
import written
from harness import lapse, problems, record, report, sql

READING, NOTICE = 900, 901


def trace_with(unknown, lost=False):
    trace = written.Trace("app")
    process = trace.process().declare(READING, "READING", "lsdtu", "who delta share note n", finishes=True)
    thread = process.declare(NOTICE, "NOTICE").thread().begin(0, "outer")
    for start in range(10, 6010, 10):
        thread.begin(start, "step")
        if unknown:
            thread.declared(start + 1, READING, "core", -3, 0.5, "hot", start, fields={"extra": 1})
            thread.declared(start + 2, NOTICE)
        thread.end(start + 5)
        if start % 2000 == 0:
            thread.new_block(lost=lost and start == 4000)
    thread.end(7000)
    return trace


def exported(path, name):
    lapse("export", path, "-o", "out.json")
    return [event for event in json.loads(Path("out.json").read_text())["traceEvents"] if event.get("name") == name]


def pack(path, to="packed.lapse"):
    lapse("export", path, "-o", to)
    return Path(to)


def blocks_of(data, kind):
    """The stream, codec, decoded length and stored bytes of each."""
    return sorted(
        (
            *struct.unpack_from("<Q", data, at + 8),
            codec,
            *struct.unpack_from("<I", data, at + 24),
            data[at + 64 : at + size],
        )
        for at, found, codec, size in written.headers(data)
        if found == kind
    )


def test_unknown_records_change_no_figure():
    assert report(trace_with(True).save("with.lapse")) == report(trace_with(False).save("without.lapse"))


def test_gap_counts_the_unknown_records_that_finish_an_event():
    assert problems(trace_with(True, lost=True).save())["dropped_events"] == 200 + 200


@pytest.mark.parametrize("prepare", [Path, pack])
def test_unknown_records_are_exported_with_their_values(prepare):
    path = prepare(trace_with(True).save())
    readings = exported(path, "READING")
    assert len(readings) == len(exported(path, "NOTICE")) == 600
    assert readings[0]["args"].items() >= dict(who="core", delta=-3, share=0.5, note="hot", n=10, extra=1).items()


def test_known_kind_may_have_more_values_or_fewer():
    trace = written.Trace()
    process = trace.process().declare(64, "FLOW_START", "lut", "label id later", finishes=True)
    thread = process.declare(66, "FLOW_END", "u", "id", finishes=True).thread()
    thread.declared(10, 64, "longer", 5, "new value").declared(40, 66, 5).declared(50, 64, "shorter").mark(60, "after")
    flows = report(trace.save(), "--view", "flows")["flows"]
    assert {row["name"]: row["max_ns"] for row in flows}["longer"] == 30
    assert not problems("trace.lapse").get("damaged_blocks")
    assert len(exported("trace.lapse", "after")) == 1


def test_packing_keeps_unknown_blocks_and_entries():
    trace = trace_with(False)
    process = trace.processes[0]
    process.entries.append(written.entry(200, "of the stream"))
    trace.entries += written.entry(201, "of the trace") + written.entry(20, "a_later_problem", 3)
    unknown = [
        written.block(77, b"whole trace"),
        written.block(77, b"also the whole trace"),
        written.block(77, b"known stream", process.stream),
        written.block(77, b"other stream", 1 << 50, codec=9, length=500),
        written.block(77, b"", 1 << 50, sequence=1),
    ]
    data = b"".join(trace.blocks() + unknown)
    Path("trace.lapse").write_bytes(data)
    packed = pack(pack("trace.lapse", "once.lapse"))
    assert blocks_of(packed.read_bytes(), 77) == blocks_of(data, 77)
    assert packed.read_bytes().count(b"of the trace") == packed.read_bytes().count(b"a_later_problem") == 1
    assert blocks_of(packed.read_bytes(), written.DEFINITIONS)[0][2] == blocks_of(data, written.DEFINITIONS)[0][2]
    assert report(packed) == report(trace.save("plain.lapse"))
    assert sql(packed, "select count(*) from processes") == sql("plain.lapse", "select count(*) from processes")


def test_recording_packs_what_a_later_library_wrote():
    data = b"".join(trace_with(True).processes[0].blocks()) + written.block(77, b"later")
    Path("stream").write_bytes(data)
    record("cp", "stream", "trace.lapse/later.lapse")
    assert blocks_of(Path("trace.lapse").read_bytes(), 77) == blocks_of(data, 77)
    assert len(exported("trace.lapse", "READING")) == 600
