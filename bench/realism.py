"""What a tight loop hides: long gaps, real work between events, stalls, many threads, and the slow path."""
import re
import statistics
from collections import Counter, defaultdict
from pathlib import Path

from recording import PASSES
from tools import BUILD, LAPSE, PEERS, check_trace, floor_ns, lapse_json, print_table, program, run, scratch, spread

BATCHES, BATCH_SCOPES = 8000, 801
SPACED = {
    "10 µs long and 10 µs apart": (10, 10_000, ()),
    "The same, inside a capture range": (10, 10_000, ("--capture-range", "capture")),
    "100 µs long and 100 µs apart": (100, 1500, ()),
    "1 ms long and 1 ms apart": (1000, 300, ()),
}
# Every event that leaves a fast path calls one of these, in src/runtime/record/events/ and lane/entry.c.
SLOW_PATHS = "begin_any", "end_slowly", "start_slowly", "count_slowly", "lapse_lane_open_slowly"
PYTHON_WORK = "import ast, inspect\nfor module in ast, inspect:\n    ast.unparse(ast.parse(inspect.getsource(module)))"


def spaced_figures(microseconds: int, scopes: int, flags: tuple[str, ...]) -> dict[str, float]:
    """With no readings, which usage.py measures."""
    figures = run(LAPSE, "record", "--no-usage", *flags, program("spaced"), microseconds, scopes).figures()
    check_trace("trace.lapse", scopes + 1)
    return figures


def realistic_figures() -> dict[str, float]:
    scopes = BATCHES // 2 * BATCH_SCOPES
    figures = run(LAPSE, "record", program("realistic"), BATCHES, "alternate").figures()
    check_trace("trace.lapse", scopes)
    apart_ns = figures["batch_ns"] / BATCH_SCOPES
    return {
        "apart_ns": apart_ns,
        "slowdown": figures["slowdown"],
        "ratio": figures["slowdown"] * apart_ns / floor_ns(),
        "bytes": Path("trace.lapse").stat().st_size / scopes,
    }


def measure_scopes() -> None:
    runs: dict[str, list[dict[str, float]]] = defaultdict(list)
    realistic = []
    for _ in range(PASSES):
        for title, case in SPACED.items():
            with scratch():
                runs[title].append(spaced_figures(*case))
        with scratch():
            realistic.append(realistic_figures())
    runs["In the realistic program"] = realistic
    print_table(
        ["A scope", "Lapse", "Two calls that only read the clock"],
        (
            [title, *(spread([figures[key] for figures in each if key in figures]) for key in ("ratio", "control"))]
            for title, each in runs.items()
        ),
    )
    usual = {key: statistics.median(figures[key] for figures in realistic) for key in realistic[0]}
    print(
        f"The realistic program has a scope every {usual['apart_ns']:.0f} ns, runs {usual['slowdown']:.1%} slower, "
        f"and packs to {usual['bytes']:.1f} bytes a scope.\n",
        flush=True,
    )


def stall_row(title: str, scopes: int) -> list[str]:
    check_trace("trace.lapse", scopes)
    stalls = lapse_json("info", "trace.lapse")["stalls"]
    return [title, str(stalls["count"]), *(f"{stalls[key + '_ns'] / 1000:.0f} µs" for key in STALL_KEYS)]


STALL_KEYS = "median", "p99", "p999", "max"


def measure_stalls() -> None:
    rounds, iterations = 100, 4_000_000
    with scratch():
        run(LAPSE, "record", program("lapse"), "scope", 1, iterations, rounds)
        rows = [stall_row("A tight loop, under `lapse record`", iterations * rounds)]
    with scratch():
        run(program("lapse"), "scope", 1, iterations // 4, rounds, env={"LAPSE_OUTPUT": "trace.lapse"})
        rows.append(stall_row("A tight loop, alone", iterations // 4 * rounds))
    with scratch():
        run(LAPSE, "record", program("realistic"), 30_000)
        rows.append(stall_row("The realistic program, under `lapse record`", 30_000 * BATCH_SCOPES))
    print_table(["Turnovers", "Count", "Median", "P99", "P99.9", "Longest"], rows)


def measure_crowd() -> None:
    threads, scopes = 64, 500_000
    runs = []
    for _ in range(PASSES):
        with scratch():
            runs.append(run(LAPSE, "record", program("crowd"), threads, scopes).figures())
            check_trace("trace.lapse", threads * scopes)
    usual = {key: statistics.median(figures[key] for figures in runs) for key in runs[0]}
    print(
        f"{threads} threads of {scopes:,} scopes each live for {usual['thread_ns'] / 1e6:,.0f} ms in all. They wait "
        f"for a lock of Lapse's {usual['first_waits']:.0f} times in their first events, for "
        f"{usual['first_waited_ns'] / 1e6:.1f} ms, and {usual['waits']:.0f} times afterwards, for "
        f"{usual['waited_ns'] / 1e6:.1f} ms. They spend {usual['written_ns'] / 1e6:,.0f} ms in the kernel's write.\n",
        flush=True,
    )


def slow_path_calls(profile: str) -> int:
    """From callgrind's output, in which a line that names the callee comes before the count of its calls."""
    calls: Counter[str] = Counter()
    for callee, count in re.findall(r"^cfn=(\w+)\S*\ncalls=(\d+)", profile, re.M):
        calls[callee] += int(count)
    if not calls["begin_any"]:
        raise SystemExit("a thread's first scope takes the slow path, so SLOW_PATHS must be out of date")
    return sum(calls[name] for name in SLOW_PATHS)


def fast_path_row(title: str, *command: object) -> list[str]:
    callgrind = "valgrind", "--tool=callgrind", "--compress-strings=no", "--callgrind-out-file=profile"
    run(LAPSE, "record", *callgrind, *command)
    found = lapse_json("info")["events"]
    events = 2 * (found["scopes"] + found["turns"] + found["ranges"]) + found["marks"] + found["counter_samples"]
    return [title, f"{events:,}", f"{1 - slow_path_calls(Path('profile').read_text()) / events:.2%}"]


def measure_fast_path() -> None:
    python = PEERS / "python/bin/python"
    with scratch():
        rows = [fast_path_row("The path tracer", BUILD / "examples/pathtracer")]
    if python.exists():
        with scratch():
            Path("work.py").write_text(PYTHON_WORK)
            rows.append(fast_path_row("Python, under NVIDIA's `python -m nvtx`", python, "-m", "nvtx", "work.py"))
    print_table(["", "Events", "On a fast path"], rows)


def measure() -> None:
    measure_scopes()
    measure_stalls()
    measure_crowd()
    measure_fast_path()
