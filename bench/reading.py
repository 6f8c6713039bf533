"""What reading costs, in multiples of the floor for each scope."""
import json
import os
import shutil
import statistics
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
    times,
)

SCOPES = 9_999_999


def record(*sizes: int) -> None:
    remove("trace.lapse")
    run(LAPSE, "record", program("nested"), *sizes)
    check_trace("trace.lapse", sizes[0])


def per_scope(seconds: float, scopes: int, floor: float) -> str:
    return times(seconds * 1e9 / scopes / floor)


def best_and_median(seconds: list[float], scopes: int, floor: float) -> str:
    return f"{per_scope(statistics.median(seconds), scopes, floor)} (best {per_scope(min(seconds), scopes, floor)})"


def packing_seconds(scopes: int) -> float:
    """From the command's end to that of `lapse record`."""
    remove("trace.lapse")
    os.sync()
    ended = run(
        "sh", "-c", f'"$0" record sh -c \'"$0" {scopes}; date +%s.%N\' "$1"; date +%s.%N', LAPSE, program("nested")
    )
    start, end = map(float, ended.output.split())
    return end - start


def with_lapse(scopes: int, floor: float) -> list[str]:
    packing = sorted(packing_seconds(scopes) for _ in range(3))[1]
    check_trace("trace.lapse", scopes)
    # The larger export would be 11 GB, so it is thrown away as it is written.
    target = "trace.json" if scopes == SCOPES else os.devnull
    exports = []
    reports = []
    for _ in range(9 if scopes == SCOPES else 3):
        reports.append(run(LAPSE, "report").seconds)
        remove("trace.json")
        exports.append(run(LAPSE, "export", "--format", "chrome", "-o", target).seconds)
    if scopes == SCOPES:
        check_count("The export", int(run("grep", "-c", '"ph":"E"', target).output), scopes)
    return [
        best_and_median(reports, scopes, floor),
        f"{peak_mib(LAPSE, 'report'):.0f} MiB",
        best_and_median(exports, scopes, floor),
        f"{Path('trace.lapse').stat().st_size / scopes:.2f}",
        per_scope(packing, scopes, floor),
    ]


def with_uftrace(floor: float) -> list[str]:
    run("uftrace", "record", "--no-libcall", program("uftrace"), SCOPES)
    lines = run("uftrace", "report", "--output-fields=call").output.splitlines()
    check_count(
        "uftrace", sum(int(line.split()[0]) for line in lines if line.endswith(("outer", "middle", "inner"))), SCOPES
    )
    size = sum(file.stat().st_size for file in Path("uftrace.data").iterdir())
    return [
        per_scope(median_seconds("uftrace", "report", runs=3), SCOPES, floor),
        f"{peak_mib('uftrace', 'report'):.0f} MiB",
        per_scope(run("sh", "-c", "uftrace dump --chrome > trace.json").seconds, SCOPES, floor),
        f"{size / SCOPES:.0f}",
        "",
    ]


def with_openusd(floor: float) -> list[str]:
    figures = run("time", "--format=%M", "--output=peak", program("openusd"), "report", SCOPES).figures()
    check_count("OpenUSD", figures["events"], SCOPES)
    return [
        per_scope(figures["report_s"], SCOPES, floor),
        f"{int(Path('peak').read_text()) / 1024:.0f} MiB",
        per_scope(figures["chrome_s"], SCOPES, floor),
        "",
        "",
    ]


def with_nsight(floor: float) -> list[str]:
    scopes = 1_000_000
    run(*ISOLATED, *NSYS_PROFILE, program("nvtx"), "scope", 1, scopes, 1)
    seconds = run(*ISOLATED, NSYS, "stats", "-r", "nvtx_sum", "nsight.nsys-rep").seconds
    check_count("Nsight Systems", nsight_instances(), scopes)
    return [per_scope(seconds, scopes, floor), "", "", f"{Path('nsight.nsys-rep').stat().st_size / scopes:.0f}", ""]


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
    floor = floor_ns()
    rows = []
    for title, is_there, work in [
        ("Lapse, 10M scopes", True, lambda: with_lapse(SCOPES, floor)),
        ("Lapse, 100M", True, lambda: with_lapse(10 * SCOPES + 9, floor)),
        ("uftrace, 10M", shutil.which("uftrace"), lambda: with_uftrace(floor)),
        ("OpenUSD, 10M", program("openusd").exists(), lambda: with_openusd(floor)),
        ("Nsight Systems, 1M, not nested", NSYS and program("nvtx").exists(), lambda: with_nsight(floor)),
    ]:
        with scratch():
            rows += [[title, *work()]] if is_there else []  # type: ignore[no-untyped-call]
    print_table(["", "Report", "Its peak memory", "Chrome export", "Bytes a scope", "Packing"], rows)
    with scratch():
        measure_growth()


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
