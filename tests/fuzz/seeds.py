"""Writes the fuzzers' first inputs: seeds.py LAPSE FOLDER."""
import random
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.append(str(TESTS / "support"))
import packets  # noqa: E402
import sampled  # noqa: E402
import samples  # noqa: E402
import written  # noqa: E402


def gapped():
    trace = written.Trace()
    for process in trace.process(key=1, ring=4096), trace.process(key=1, pid=100):
        thread = process.thread(block_bytes=60).begin(0, "outer").range_start(1, "range", 1).span_new(2, "span", 2)
        for start in range(10, 400, 10):
            thread.scope(start, start + 5, "step").add(start + 6, "sum", 1)
        thread.lost = {0, 3}
        thread.open_ids(450, 1).carry(460, "sum", 3).exit(500).succeed(600, 7).range_end(700, 1)
    return trace


def long_block():
    trace = written.Trace()
    thread = trace.process().thread()
    for start in range(0, 3000, 10):
        thread.scope(start, start + 5, "step").set(start + 5, "level", 1).mark(start + 5, "mark")
    return trace


def declared():
    trace = written.Trace()
    thread = trace.process().declare(900, "LATER", "lsdtu", "a b c d e", finishes=True).thread(block_bytes=100)
    for start in range(0, 200, 10):
        thread.begin(start, "keyed").flow_start(start + 1, "flow", start + 1).flow_end(start + 2, start + 1)
        thread.declared(start + 3, 900, "label", -1, 0.5, "text", 7, fields={"more": 1})
    for position in range(19, -1, -1):
        thread.end(300, position // 2)
    return trace


def write_maps(folder):
    """A perf map, and a listing as in /proc/PID/maps."""
    (folder / "maps/perf").write_text("1000 40 py::f:a.py\n0x1020 0x8 JS:*g b.js:1:2\nff0 20 later\n2000 1 unfinish")
    (folder / "maps/listing").write_text(
        "1000-5000 r-xp 00001000 fe:01 1234   /bin/app (deleted)\n2000-3000 rwxp 00000000 00:00 0 \n"
        "6000-7000 r--p 00000000 fe:01 7   /data\n7fff0000-7fff2000 r-xp 00000000 00:00 0   [vdso]\n"
    )


def filtered():
    trace = written.Trace()
    process = trace.process()
    thread = process.thread(block_bytes=100).begin(0, "outer").span_new(1, "span", 9)
    for start in range(10, 400, 40):
        thread.begin(start, "crossed").begin(start + 1, "crossing").end(start + 2, 1).end(start + start % 30 + 3)
        thread.range_start(start + 33, "range", start).range_end(start + 34, start).interval(start + 35, "told", 1, 9)
    process.entries += [written.entry(13, 20, "a*\0b\0"), written.entry(14, 1, "\7\0\0\0\0\0\0\0" * 3)]
    return trace


def metered():
    trace = written.Trace()
    ms = 10**6
    process = trace.process(
        cores=1, samples=((0, 0, written.WALL_NS), (900 * ms, 900 * ms, written.WALL_NS + 900 * ms))
    )
    for index in range(2):
        thread = process.thread(block_bytes=120).usage(0, totals=(ms, 0)).begin(0, "outer")
        for start in range(0, 400 * ms, 50 * ms):
            end = start + (40 if start == 150 * ms else 4) * ms
            thread.begin(start, "frame").lock(start, "lock", "acquire")
            thread.usage(end, ms, (end - start) // 2, 100, held=900, form=start // (175 * ms))
            thread.lock(end, "lock", "success").lock(end, "lock", "releasing").end(end).stall(end + ms, ms)
        thread.usage(400 * ms, totals=(99 * ms, 9 * ms)).begin(400 * ms, "hang")
        process.look(880 * ms, thread, 200 * ms, 90 * ms, index)
    return trace


def write_running(folder):
    """Streams as their writers have them: definitions and last blocks are live, and each block is aligned."""
    folder.mkdir(parents=True, exist_ok=True)
    for make in samples.shop, gapped, long_block, declared, filtered, metered:
        process = make().processes[0]
        entries = b"".join(process.entries) + written.entry(3, 10**6, 10**6, written.WALL_NS + 10**6)
        blocks = [written.block(written.DEFINITIONS, entries, process.stream, flags=0, room=len(entries))]
        blocks += [each for thread in process.threads for each in (*thread.sealed, thread.live_block())]
        (folder / make.__name__).write_bytes(b"".join(each + bytes(-len(each) % 64) for each in blocks))


def write_texts(folder):
    """In the order of text.c's parsers."""
    folder.mkdir(parents=True, exist_ok=True)
    texts = [
        "rows>=0x10;table='a b';table!=-1e3\n16",
        "(a+)[0-9]=>\\1 \\\\\naa1",
        "db/*é?\npxrInternal_v0__pxrReserved__::café!",
        "1.5e3 MiB",
        "vector<int> >= 2.5ms",
        "std::map<int, a::b<c>>::operator<(T (*)(int)) const::{lambda()#1} > main\n" + "-" * 30,
    ]
    for index, text in enumerate(texts):
        (folder / str(index)).write_bytes(bytes([index]) + text.encode())


def main(lapse, folder):
    for name in "trace", "json", "perfetto", "schema", "maps":
        (folder / name).mkdir(parents=True, exist_ok=True)
    makers = gapped, long_block, declared, filtered, metered
    for make in samples.shop, samples.hostile, *makers, sampled.game, sampled.ragged:
        plain = make().save(folder / "trace" / make.__name__)
        for copy in "trace/{}.lapse", "json/{}.json", "json/{}.json.gz", "perfetto/{}.pftrace":
            path = folder / copy.format(make.__name__)
            subprocess.run([lapse, "export", plain, "-o", path], check=True, capture_output=True)
    for path in (TESTS / "frozen/traces/held2.lapse").glob("*-*.lapse"):
        (folder / "trace/held").write_bytes(path.read_bytes())
    (folder / "perfetto/sdk").write_bytes(packets.trace(*packets.sdk_trace()))
    (folder / "perfetto/deflated").write_bytes(packets.trace(packets.deflated(*packets.sdk_trace())))
    for path in (TESTS / "openusd/recordings").glob("*.libtrace.json"):
        (folder / "json" / path.name).write_bytes(path.read_bytes())
    write_maps(folder)
    write_running(folder / "follow")
    write_texts(folder / "text")
    for seed in range(20):
        (folder / "schema" / str(seed)).write_bytes(random.Random(seed).randbytes(600))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
