"""What reading costs, in multiples of the floor for each scope."""
import json
import os
import shutil
import statistics
import tempfile
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path

import viewer
from recording import nsight_instances
from tools import (
    ISOLATED,
    LAPSE,
    NSYS,
    NSYS_PROFILE,
    check_count,
    check_trace,
    floor_ns,
    lapse_json,
    median_seconds,
    peak_mib,
    print_table,
    program,
    remove,
    run,
    scratch,
    spread,
    times,
)

SCOPES = 9_999_999
PASSES = 5


def record(*sizes: int) -> None:
    remove("trace.lapse")
    run(LAPSE, "record", program("nested"), *sizes)
    check_trace("trace.lapse", sizes[0])


def per_scope(seconds: float, scopes: int, floor: float) -> str:
    return times(seconds * 1e9 / scopes / floor)


@dataclass
class Reader:
    """A tool, with the trace that it has recorded in the current folder."""

    title: str
    scopes: int
    time_once: Callable[[], tuple[float, float | None]]  # the seconds of a report, and of a Chrome export
    facts: list[str]  # the report's peak memory, bytes a scope, and the time to pack
    folder: Path = field(default_factory=Path.cwd)


def packing_seconds(scopes: int) -> float:
    """From the command's end to that of `lapse record`."""
    remove("trace.lapse")
    os.sync()
    ended = run(
        "sh", "-c", f'"$0" record sh -c \'"$0" {scopes}; date +%s.%N\' "$1"; date +%s.%N', LAPSE, program("nested")
    )
    start, end = map(float, ended.output.split())
    return end - start


def with_lapse(scopes: int) -> Reader:
    packing = statistics.median(packing_seconds(scopes) for _ in range(3))
    check_trace("trace.lapse", scopes)
    if scopes == SCOPES:
        ends = run("sh", "-c", '"$0" export --format chrome -o - | grep -c \'"ph":"E"\'', LAPSE).output
        check_count("The export", int(ends), scopes)
    return Reader(
        f"Lapse, {round(scopes / 1e6)}M scopes",
        scopes,
        lambda: (run(LAPSE, "report").seconds, run(LAPSE, "export", "--format", "chrome", "-o", os.devnull).seconds),
        [
            f"{peak_mib(LAPSE, 'report'):.0f} MiB",
            f"{Path('trace.lapse').stat().st_size / scopes:.2f}",
            per_scope(packing, scopes, floor_ns()),
        ],
    )


def with_uftrace(scopes: int) -> Reader:
    run("uftrace", "record", "--no-libcall", program("uftrace"), scopes)
    lines = run("uftrace", "report", "--output-fields=call").output.splitlines()
    check_count(
        "uftrace", sum(int(line.split()[0]) for line in lines if line.endswith(("outer", "middle", "inner"))), scopes
    )
    size = sum(file.stat().st_size for file in Path("uftrace.data").iterdir())
    return Reader(
        f"uftrace, {round(scopes / 1e6)}M",
        scopes,
        lambda: (run("uftrace", "report").seconds, run("sh", "-c", "uftrace dump --chrome > /dev/null").seconds),
        [f"{peak_mib('uftrace', 'report'):.0f} MiB", f"{size / scopes:.0f}", ""],
    )


def with_openusd(scopes: int) -> Reader:
    """It reads from memory, in the process that recorded."""

    def time_once() -> tuple[float, float]:
        figures = run("time", "--format=%M", "--output=peak", program("openusd"), "report", scopes).figures()
        check_count("OpenUSD", figures["events"], scopes)
        return figures["report_s"], figures["chrome_s"]

    time_once()
    peak = f"{int(Path('peak').read_text()) / 1024:.0f} MiB"
    return Reader(f"OpenUSD, {round(scopes / 1e6)}M", scopes, time_once, [peak, "", ""])


def with_nsight(scopes: int) -> Reader:
    run(*ISOLATED, *NSYS_PROFILE, program("nvtx"), "scope", 1, scopes, 1)
    check_count("Nsight Systems", nsight_instances(), scopes)
    stats = *ISOLATED, NSYS, "stats", "--force-export=true", "-r", "nvtx_sum", "nsight.nsys-rep"
    return Reader(
        f"Nsight Systems, {round(scopes / 1e6)}M, not nested",
        scopes,
        lambda: (run(*stats).seconds, None),
        ["", f"{Path('nsight.nsys-rep').stat().st_size / scopes:.0f}", ""],
    )


def measure_readers() -> None:
    readers = []
    for prepare, scopes, is_there in [
        (with_lapse, SCOPES, True),
        (with_lapse, 10 * SCOPES + 9, True),
        (with_uftrace, 3_000_000, bool(shutil.which("uftrace"))),
        (with_openusd, 3_000_000, program("openusd").exists()),
        (with_nsight, 1_000_000, bool(NSYS) and program("nvtx").exists()),
    ]:
        if is_there:
            with chdir(tempfile.mkdtemp(dir=".")):
                readers.append(prepare(scopes))
    reports: list[list[float]] = [[] for _ in readers]
    exports: list[list[float]] = [[] for _ in readers]
    for _ in range(PASSES):
        for index, reader in enumerate(readers):
            with chdir(reader.folder):
                floor_seconds = floor_ns() * reader.scopes / 1e9
                report, export = reader.time_once()
            reports[index].append(report / floor_seconds)
            exports[index] += [export / floor_seconds] if export else []
    print_table(
        ["", "Report", "Chrome export", "Report's peak memory", "Bytes a scope", "Packing"],
        ([each.title, spread(reports[i]), spread(exports[i]), *each.facts] for i, each in enumerate(readers)),
    )


def report_ratio(first: tuple[object, ...], second: tuple[object, ...]) -> float:
    """How many times as long a report on the second command's trace takes as one on the first's."""
    for name, command in ("first.lapse", first), ("second.lapse", second):
        remove(name)
        run(LAPSE, "record", "-o", name, *command)
    pairs = [[run(LAPSE, "report", name).seconds for name in ("first.lapse", "second.lapse")] for _ in range(9)]
    return statistics.median(later / earlier for earlier, later in pairs)


def measure_shapes() -> None:
    shapes, scopes = program("shapes"), 30_000_000
    if not shapes.exists():
        return
    marked = report_ratio((shapes, "scopes", scopes), (shapes, "marked", scopes))
    check_trace("second.lapse", scopes)
    ranges = report_ratio((shapes, "ranges", 200_000), (shapes, "ranges", 2_000_000))
    check_trace("second.lapse", 2_000_000)
    print(f"One NVTX mark among {scopes // 10**6}M linked scopes makes a report take {marked:.2f} times as long.")
    print(f"Ten times the open ranges, from 200,000 to 2M, make it take {ranges:.1f} times as long.\n", flush=True)


def measure_growth() -> None:
    """Each size is scopes, names, threads and processes. The scopes grow with the thing that does."""
    rows = []
    for title, small, large in [
        ("Scopes: 3M to 30M", (3_000_000,), (30_000_000,)),
        ("Names: 2,000 to 20,000", (300_000, 2000), (3_000_000, 20_000)),
        ("Threads: 100 to 1,000", (300_000, 0, 100), (3_000_000, 0, 1000)),
        ("Streams: 100 to 1,000", (300_000, 0, 1, 100), (3_000_000, 0, 1, 1000)),
    ]:
        seconds = []
        for sizes in small, large:
            record(*sizes)
            seconds.append(median_seconds(LAPSE, "report", runs=9))
        rows.append([title, f"{seconds[1] / seconds[0]:.1f}×"])
    print_table(["Ten times the", "Time of `lapse report`"], rows)


def measure() -> None:
    for part in measure_readers, measure_growth, measure_shapes:
        with scratch():
            part()


def measure_viewing() -> None:
    with scratch():
        record(SCOPES)
        figures = viewer.measure(Path("trace.lapse"))
    check_count("The page", figures.get("events", SCOPES), SCOPES)
    print_table(
        ["`lapse view`, 10M scopes", ""],
        [
            ["Writing the page", per_scope(figures["write_s"], SCOPES, floor_ns())],
            ["Its peak memory", f"{figures['peak_mib']:.0f} MiB"],
            ["The page's size", f"{figures['page_mib']:.1f} MiB"],
            *([title, f"{figures[key]:.0f} ms"] for key, title in viewer.TITLES.items() if key in figures),
        ],
    )


def measure_importing() -> None:
    """Complete events with arguments, children before their parents, as clang and PyTorch write them."""
    with scratch(), open("trace.json", "w") as file:
        file.write('{"traceEvents": [')
        scopes = 0
        while file.tell() < 10**9:
            events = [
                {
                    "ph": "X",
                    "cat": "cpu_op",
                    "name": f"aten::operator_{(scopes + depth) % 300}",
                    "pid": 7,
                    "tid": 7 + scopes // 3000 % 4,
                    "ts": 1695835535000000 + 10 * (scopes + number) + depth + 0.125,
                    "dur": 9 - 2 * depth,
                    "args": {"External id": scopes + number},
                }
                for number in range(0, 3000, 3)
                for depth in (2, 1, 0)
            ]
            file.write(("," if scopes else "") + json.dumps(events)[1:-1])
            scopes += len(events)
        file.write("]}")
        file.flush()
        size = file.tell()
        check_count("The import", sum(row["count"] for row in lapse_json("report", "trace.json")["scopes"]), scopes)
        seconds, mib = median_seconds(LAPSE, "report", "trace.json", runs=3), peak_mib(LAPSE, "report", "trace.json")
    print(f"Importing {size / 1e9:.1f} GB of JSON: {size / 1e6 / seconds:.0f} MB/s, in {mib:.0f} MiB.\n", flush=True)
