"""A damaged trace gives what is sound and a warning, or a clear refusal: no crash, and no silent change."""
import json
import random
import re
from pathlib import Path

import pytest
import written
from harness import LAPSE, SANITIZE, counts, lapse, problems, program, record, report, run


def small_blocks():
    trace = written.Trace("app", status=0)
    process = trace.process()
    for thread in process.thread(block_bytes=200), process.thread(block_bytes=2000):
        thread.begin(0, "outer")
        for start in range(0, 4000, 10):
            thread.scope(start, start + 7, "step")
        thread.end(5000)
    return trace


def check(path, whole):
    result = lapse("report", path, "--format", "json", status=None)
    assert result.returncode in (0, 2), result.stderr
    found = json.loads(result.stdout) if result.returncode == 0 else None
    assert found == whole or (result.stderr and (found is None or any(found["problems"].values())))
    expected = {row["name"]: row for row in whole["scopes"]}
    for row in found["scopes"] if found else ():
        assert row["name"] not in expected or row["count"] <= expected[row["name"]]["count"]


@pytest.mark.parametrize("how", ["cut", "flip", "zeros", "removal"])
def test_packed_file_damaged_anywhere(how):
    lapse("export", small_blocks().save(), "-o", "packed.lapse")
    data, whole, chance = Path("packed.lapse").read_bytes(), report("packed.lapse"), random.Random(how)
    edges = [offset for offset, *_ in written.headers(data)]
    for at in edges + [chance.randrange(len(data)) for _ in range(40 if SANITIZE else 200)]:
        length = chance.randrange(1, 300)
        Path("damaged.lapse").write_bytes(
            {
                "cut": data[:at],
                "flip": data[:at] + bytes([data[at] ^ 1 << length % 8]) + data[at + 1 :],
                "zeros": data[:at] + bytes(length) + data[at + length :],
                "removal": data[:at] + data[at + length :],
            }[how]
        )
        check("damaged.lapse", whole)


@pytest.mark.parametrize("how", ["cut", "flip"])
def test_stream_of_a_finished_program_damaged_anywhere(how):
    run(program("record_events"), "threads", 20000, 1, env={"LAPSE_OUTPUT": "trace.lapse"})
    [stream] = Path("trace.lapse").glob("*-*.lapse")
    data, whole, chance = stream.read_bytes(), report("trace.lapse"), random.Random(how)
    edges = [offset + step for offset, *_ in written.headers(data) for step in range(0, 80, 8)]
    for at in edges + [chance.randrange(len(data)) for _ in range(30)]:
        stream.write_bytes(data[:at] if how == "cut" else data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :])
        check("trace.lapse", whole)


def test_sound_blocks_are_kept_and_the_loss_is_exact():
    blocks = small_blocks().blocks()
    blocks[5] = blocks[5][:-1] + b"\xff"
    Path("trace.lapse").write_bytes(b"".join(blocks))
    found = problems("trace.lapse")
    assert found.keys() == {"damaged_blocks", "dropped_events"} and 0 < found["dropped_events"] < 40
    assert counts("trace.lapse") == {"outer": 2, "step": 800 - found["dropped_events"]}
    lapse("export", "-o", "packed.lapse")
    assert report("packed.lapse") == report("trace.lapse")


def test_block_of_an_unknown_kind_is_passed_over():
    Path("trace.lapse").write_bytes(written.block(77, b"later") + b"".join(small_blocks().blocks()))
    assert (counts("trace.lapse"), problems("trace.lapse")) == ({"outer": 2, "step": 800}, {})


def long_name():
    trace = written.Trace()
    trace.process().thread().scope(0, 1, "x" * 65537)
    return b"".join(trace.blocks())


def deep_checkpoint():
    return b"".join(small_blocks().blocks()[:2]) + written.block(
        written.EVENTS, written.record(40, 0, 1 << 40) + written.record(17, 0, 1, 1, ""), stream=7
    )


@pytest.mark.parametrize(
    "make",
    [
        long_name,
        deep_checkpoint,
        lambda: written.block(written.EVENTS, b"\x28\xb5\x2f\xfd", stream=7, codec=1, length=0xFFFFFFF0),
        lambda: b'{"traceEvents": [{"args": ' + b"[" * 10**6,
    ],
    ids=["name", "nesting", "block", "json nesting"],
)
def test_input_past_a_limit_is_refused_in_little_time_and_memory(make):
    Path("trace.lapse").write_bytes(make())
    limits = ("--cpu=5", *(() if SANITIZE else ("--data=200000000",)))
    assert re.search(r"(limit of|more than) \d+", run("prlimit", *limits, LAPSE, "report", status=2).stderr)


def test_lost_names_are_numbered_and_counted():
    data = record(program("record_events"), "threads", 5, 1).read_bytes()
    Path("trace.lapse").write_bytes(
        b"".join(
            data[offset : offset + size]
            for offset, kind, _, size in written.headers(data)
            if kind != written.DEFINITIONS
        )
    )
    assert sorted(counts("trace.lapse").values()) == [1, 2, 3, 5] and problems("trace.lapse")["missing_names"] > 0
