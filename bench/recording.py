"""What an event costs while it is recorded, in multiples of the floor, and what that does to a realistic program."""
import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tools import (
    ISOLATED,
    LAPSE,
    NSYS,
    NSYS_PROFILE,
    check_count,
    check_trace,
    floor_ns,
    lapse_json,
    print_table,
    program,
    run,
    scratch,
    times,
)

ROUNDS = 11
PASSES = 21
LTTNG_SESSION = """set -e
mount -t tmpfs none /run; mount -t tmpfs none /dev/shm
lttng-sessiond --no-kernel --quiet & daemon=$!
trap 'kill $daemon; wait' EXIT
until lttng --no-sessiond list > /dev/null 2>&1; do sleep 0.1; done
lttng create bench --output="$PWD/lttng"
lttng enable-channel --userspace all --subbuf-size=4M --num-subbuf=8 --blocking-timeout=inf
lttng enable-event --userspace --channel all 'bench:*'
lttng start; LTTNG_UST_ALLOW_BLOCKING=1 "$@"; lttng destroy"""


@dataclass
class Case:
    title: str
    name: str
    threads: int = 1
    peers: bool = False
    program: str = "lapse"
    is_off: bool = False
    flags: tuple[str, ...] = ()
    filter: str = ""


CASES = [
    Case("Scope", "scope", peers=True),
    Case("Scope, on each of two threads", "scope", 2, peers=True),
    Case("Run-time name (64 of 16 bytes)", "named", peers=True),
    Case("Counter value", "counter", peers=True),
    Case("Scope, into a ring of 8 MiB", "scope", flags=("--ring", "8M")),
    Case("NVTX push and pop, injected", "scope", program="nvtx", peers=True),
    Case("The same with colour, category and payload", "painted", program="nvtx", peers=True),
    Case("Linked push and pop with those three", "painted"),
    Case("Linked start and end with those three", "painted_range"),
    Case("Span: enter and exit", "turn"),
    Case("Span: create with two fields, enter, exit, close", "span"),
    Case("The same, on each of two threads", "span", 2),
    Case("The same four, as `LAPSE_SCOPED_SPAN`", "scoped_span"),
    Case("Off: scope", "scope", is_off=True, peers=True),
    Case("Off: run-time name", "named", is_off=True, peers=True),
    Case("Off: counter", "counter", is_off=True, peers=True),
    Case("Off: push and pop", "push", is_off=True),
    Case("Off: span", "span", is_off=True),
    Case("Span that the filter leaves out", "span", filter="warn"),
    Case("The floor itself, on each of two threads", "floor", 2, is_off=True),
]


def command(name: str, case: Case, iterations: int) -> tuple[object, ...]:
    return program(name), case.name, case.threads, iterations, ROUNDS


def under_lapse(case: Case) -> float | None:
    iterations = 1_000_000 if case.flags else 200_000  # a ring is timed once it has wrapped
    if not program(case.program).exists():
        return None
    if case.is_off:
        return run(*command(case.program, case, iterations)).figures()["ratio"]
    result = run(
        LAPSE, "record", *case.flags, *command(case.program, case, iterations), env={"LAPSE_FILTER": case.filter}
    )
    emitted = 0 if case.filter else iterations * ROUNDS * case.threads
    check_trace("trace.lapse", emitted)
    return result.figures()["ratio"]


def under_openusd(case: Case) -> float | None:
    iterations = 100_000
    if case.program != "lapse" or not program("openusd").exists():
        return None
    figures = run(*command("openusd", case, iterations), env={"BENCH_OFF": "1"} if case.is_off else None).figures()
    check_count("OpenUSD", figures["events"], 0 if case.is_off else iterations * ROUNDS * case.threads)
    return figures["ratio"]


def under_lttng(case: Case) -> float | None:
    iterations = 100_000
    if case.program != "lapse" or not program("lttng").exists():
        return None
    if case.is_off:
        return run(*ISOLATED, *command("lttng", case, iterations)).figures()["ratio"]
    result = run(
        *ISOLATED, "sh", "-c", LTTNG_SESSION, "sh", *command("lttng", case, iterations), env={"LTTNG_HOME": "."}
    )
    counted = run("babeltrace2", "lttng", "--component=sink.utils.counter", "--params=step=+0").output
    each = 1 if case.name == "counter" else 2
    check_count(
        "LTTng", int(re.findall(r"(\d+) Event messages", counted)[-1]), each * iterations * ROUNDS * case.threads
    )
    return result.figures()["ratio"]


def nsight_instances() -> int:
    table = run(*ISOLATED, NSYS, "stats", "--quiet", "-r", "nvtx_sum", "-f", "csv", "nsight.nsys-rep").output
    return sum(int(line.split(",")[2]) for line in table.splitlines() if "PushPop" in line)


def under_nsight(case: Case) -> float | None:
    iterations = 20_000
    if case.program != "nvtx" or not NSYS or not program("nvtx").exists():
        return None
    result = run(*ISOLATED, *NSYS_PROFILE, *command("nvtx", case, iterations))
    check_count("Nsight Systems", nsight_instances(), iterations * ROUNDS)
    return result.figures()["ratio"]


TOOLS: dict[str, Callable[[Case], float | None]] = {
    "Lapse": under_lapse,
    "OpenUSD": under_openusd,
    "LTTng-UST": under_lttng,
    "Nsight Systems": under_nsight,
}


def measure_once(case: Case, tool: str) -> float | None:
    with scratch():
        return TOOLS[tool](case) if case.peers or tool == "Lapse" else None


def measure_realistic() -> None:
    batches, scopes = 40_000, 801
    with scratch():
        figures = run(LAPSE, "record", program("realistic"), batches, "alternate").figures()
        check_trace("trace.lapse", batches // 2 * scopes)
        stalls = lapse_json("info")["stalls"]
        packed_bytes = Path("trace.lapse").stat().st_size / (batches // 2 * scopes)
    slowdown, apart_ns = figures["slowdown"], figures["batch_ns"] / scopes
    print(
        f"Realistic program, with 402 names and a scope every {apart_ns:.0f} ns: {slowdown:.1%} slower, "
        f"or {times(slowdown * apart_ns / floor_ns())} the floor a scope. "
        f"It packs to {packed_bytes:.1f} bytes a scope."
    )
    print(
        f"Its {stalls['count']} stalls took {stalls['total_ns'] / stalls['count'] / 1000:.0f} µs on average, "
        f"and at worst {stalls['max_ns'] / 1000:.0f} µs.\n",
        flush=True,
    )


def measure() -> dict[str, dict[str, float | None]]:
    """Lapse's runs of a case are spread over the whole time, since a shared host is busy for seconds on end."""
    passes = [{case.title: measure_once(case, "Lapse") for case in CASES} for _ in range(PASSES)]
    ratios, rows = {}, []
    for case in CASES:
        own = [ratio for each in passes if (ratio := each[case.title]) is not None]
        peers = {tool: measure_once(case, tool) for tool in TOOLS if tool != "Lapse"}
        ratios[case.title] = {"Lapse": statistics.median(own) if own else None, **peers}
        rows.append([case.title, *map(times, (min(own, default=None), *ratios[case.title].values()))])
    print_table(["", "Lapse, best", "Lapse, median", *list(TOOLS)[1:]], rows)
    measure_realistic()
    return ratios
