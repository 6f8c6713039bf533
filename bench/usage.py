"""What readings cost, and how their figures compare with the kernel's own records of each switch, from perf."""
import json
import re
import shutil
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tools import LAPSE, lapse_json, print_table, program, remove, run, scratch

ROUNDS = 5
RUN_MICROSECONDS = 300_000
CASES = [("work", 10), ("work", 100), ("work", 260), ("work", 1000), ("sleep", 100), ("sleep", 1000), ("sleep", 10_000)]
SWITCH = re.compile(r"^\s*(\d+)\s+(\d+)\.(\d{9}): PERF_RECORD_SWITCH (IN|OUT)", re.M)


def call_ns(kind: str, microseconds: int, *flags: str) -> float:
    remove("trace.lapse")
    command = program("metered"), kind, microseconds, RUN_MICROSECONDS // microseconds
    return run(LAPSE, "record", *flags, *command).figures()["ns"]


def cost_rows() -> Iterator[Sequence[str]]:
    for kind, length in CASES:
        added_ns = statistics.median(call_ns(kind, length) - call_ns(kind, length, "--no-usage") for _ in range(ROUNDS))
        share = f"{added_ns / length / 10:.2f}%" if kind == "work" else ""
        yield f"{kind.title()} for {length:,} µs", f"{added_ns / 1000:.2f} µs", share


def absences(script: str) -> dict[int, list[tuple[int, int]]]:
    """For each thread, when it left a core and when it next had one."""
    left: dict[int, int] = {}
    found = defaultdict(list)
    for thread, seconds, nanoseconds, direction in SWITCH.findall(script):
        time_ns = int(seconds + nanoseconds)
        if direction == "OUT":
            left[int(thread)] = time_ns
        elif int(thread) in left:
            found[int(thread)].append((left.pop(int(thread)), time_ns))
    return found


def compare_with_perf(shape: str) -> Sequence[str]:
    """Taking a reading is the recorder's time, which perf sees as time on a core."""
    remove("trace.lapse")
    perf = (
        "perf",
        "record",
        "--quiet",
        "--event=dummy:u",
        "--switch-events",
        "--clockid=CLOCK_MONOTONIC",
        "--output=perf.data",
    )
    printed = run(*perf, LAPSE, "record", program("planted"), shape, "program", 10, 10, 2).output
    away = absences(
        run("perf", "script", "--input=perf.data", "--show-switch-events", "--ns", "--fields=tid,time").output
    )
    calls = lapse_json("report", "--view", "slowest", "--name", "frame", "--top", 1_000_000)["slowest"]
    said_ns = {call["fields"]["payload"]: call["cpu_ns"] + call["recorder_ns"] for call in calls}
    errors_ns, total_ns = [], 0
    for frame in map(json.loads, printed.splitlines()):
        start_ns, end_ns = frame["start_ns"], frame["end_ns"]
        off_ns = sum(max(min(back, end_ns) - max(out, start_ns), 0) for out, back in away[frame["tid"]])
        errors_ns.append(said_ns[frame["frame"]] - (end_ns - start_ns - off_ns))
        total_ns += end_ns - start_ns - off_ns
    sizes_ns = sorted(abs(int(error_ns)) for error_ns in errors_ns)
    return (
        shape,
        str(len(sizes_ns)),
        *(f"{size_ns / 1000:,.0f} µs" for size_ns in (statistics.median(sizes_ns), sizes_ns[-1])),
        f"{100 * sum(size_ns <= 500_000 for size_ns in sizes_ns) / len(sizes_ns):.1f}%",
        f"{100 * sum(errors_ns) / total_ns:+.2f}%",
    )


def measure() -> None:
    with scratch():
        print_table(("Scopes that", "Readings add to each", "Of the thread's time"), cost_rows())
        if not shutil.which("perf"):
            print("perf is not installed, so CPU times are not compared with its records.\n")
            return
        titles = "Program", "Frames", "Median error", "Largest", "Within 0.5 ms", "Error of the total"
        print_table(titles, map(compare_with_perf, ("flat", "deep", "pool")))
