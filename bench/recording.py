"""What an event costs while it is recorded, in multiples of the floor. Each tool has the same runs, interleaved."""
import re
import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from tools import (
    BUILD,
    ISOLATED,
    LAPSE,
    NSYS,
    NSYS_PROFILE,
    Result,
    check_count,
    check_trace,
    print_table,
    program,
    run,
    scratch,
    spread,
    times,
)

ROUNDS = 11
PASSES = 7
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
    is_alone: bool = False  # with LAPSE_OUTPUT, and no `lapse record`


@dataclass
class Run:
    ratio: float
    cpu_ratio: float  # of all processes, from start to end


def run_of(result: Result, case: Case, iterations: int) -> Run:
    figures = result.figures()
    cpu_ns = (result.cpu_seconds * 1e9 - figures["floors_ns"]) / (iterations * ROUNDS * case.threads)
    return Run(figures["ratio"], cpu_ns / figures["floor_ns"])


CASES = [
    Case("Scope", "scope", peers=True),
    Case("Scope, on each of two threads", "scope", 2, peers=True),
    Case("Run-time name (64 of 16 bytes)", "named", peers=True),
    Case("Counter value", "counter", peers=True),
    Case("Scope, without `lapse record`", "scope", is_alone=True),
    Case("Scope, into a ring of 8 MiB", "scope", flags=("--ring", "8M")),
    Case("NVTX push and pop, injected", "scope", program="nvtx", peers=True),
    Case("The same with a name of 60 bytes", "long_name", program="nvtx"),
    Case("The same with colour, category and payload", "styled", program="nvtx", peers=True),
    Case("Linked push and pop with those three", "styled"),
    Case("Linked start and end with those three", "styled_range"),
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


def environment_alone(case: Case) -> dict[str, str]:
    injection = str(BUILD / "lib/liblapse-nvtx.so")
    recording = {"LAPSE_OUTPUT": "trace.lapse", "LAPSE_FILTER": case.filter, "NVTX_INJECTION64_PATH": injection}
    return {} if case.is_off else recording


def under_lapse(case: Case) -> Run | None:
    iterations = 1_000_000 if case.flags else 300_000  # a ring is timed once it has wrapped
    if not program(case.program).exists():
        return None
    if case.is_off or case.is_alone:
        result = run(*command(case.program, case, iterations), env=environment_alone(case))
    else:
        recorder = LAPSE, "record", *case.flags
        result = run(*recorder, *command(case.program, case, iterations), env={"LAPSE_FILTER": case.filter})
    if not case.is_off:
        check_trace("trace.lapse", 0 if case.filter else iterations * ROUNDS * case.threads)
    return run_of(result, case, iterations)


def under_openusd(case: Case) -> Run | None:
    iterations = 100_000
    if case.program != "lapse" or not program("openusd").exists():
        return None
    result = run(*command("openusd", case, iterations), env={"BENCH_OFF": "1"} if case.is_off else None)
    check_count("OpenUSD", result.figures()["events"], 0 if case.is_off else iterations * ROUNDS * case.threads)
    return run_of(result, case, iterations)


def under_lttng(case: Case) -> Run | None:
    iterations = 50_000
    if case.program != "lapse" or not program("lttng").exists():
        return None
    if case.is_off:
        return run_of(run(*ISOLATED, *command("lttng", case, iterations)), case, iterations)
    result = run(
        *ISOLATED, "sh", "-c", LTTNG_SESSION, "sh", *command("lttng", case, iterations), env={"LTTNG_HOME": "."}
    )
    counted = run("babeltrace2", "lttng", "--component=sink.utils.counter", "--params=step=+0").output
    each = 1 if case.name == "counter" else 2
    check_count(
        "LTTng", int(re.findall(r"(\d+) Event messages", counted)[-1]), each * iterations * ROUNDS * case.threads
    )
    return run_of(result, case, iterations)


def nsight_instances() -> int:
    table = run(*ISOLATED, NSYS, "stats", "--quiet", "-r", "nvtx_sum", "-f", "csv", "nsight.nsys-rep").output
    return sum(int(line.split(",")[2]) for line in table.splitlines() if "PushPop" in line)


def under_nsight(case: Case) -> Run | None:
    iterations = 10_000
    if case.program != "nvtx" or not NSYS or not program("nvtx").exists():
        return None
    result = run(*ISOLATED, *NSYS_PROFILE, *command("nvtx", case, iterations))
    check_count("Nsight Systems", nsight_instances(), iterations * ROUNDS)
    return run_of(result, case, iterations)


TOOLS: dict[str, Callable[[Case], Run | None]] = {
    "Lapse": under_lapse,
    "OpenUSD": under_openusd,
    "LTTng-UST": under_lttng,
    "Nsight Systems": under_nsight,
}


def count_instructions(case: Case) -> str:
    """For one iteration of the case's loop, the loop's own included. The kernel's are not counted."""
    iterations = 200_000
    if not program(case.program).exists() or case.threads > 1 or case.flags or case.is_alone:
        return ""
    callgrind = "valgrind", "--tool=callgrind", f"--toggle-collect={case.name}", "--log-file=log"
    with scratch():
        run(*callgrind, program(case.program), case.name, 1, iterations, 1, env=environment_alone(case))
        with open("log") as log:
            return f"{int(re.findall(r'Collected : ([0-9]+)', log.read())[0]) / iterations:.0f}"


def measure() -> dict[str, dict[str, float | None]]:
    """Each pass runs every case under every tool, since a shared host is busy for seconds on end."""
    runs: dict[tuple[str, str], list[Run]] = defaultdict(list)
    for _ in range(PASSES):
        for case in CASES:
            for tool in TOOLS if case.peers else ["Lapse"]:
                with scratch():
                    runs[case.title, tool] += filter(None, [TOOLS[tool](case)])

    def ratios(case: Case, tool: str) -> list[float]:
        return [each.ratio for each in runs[case.title, tool]]

    def cpu(case: Case, tool: str) -> str:
        found = [each.cpu_ratio for each in runs[case.title, tool]]
        return times(statistics.median(found)) if found else ""

    print_table(
        ["On the recording thread", "Lapse's instructions", *TOOLS],
        ([case.title, count_instructions(case), *(spread(ratios(case, tool)) for tool in TOOLS)] for case in CASES),
    )
    # Nsight's processes leave ours, so their time can't be had by waiting for them.
    counted = [tool for tool in TOOLS if tool != "Nsight Systems"]
    print_table(
        ["CPU time of all processes", *counted],
        (
            [case.title, *(cpu(case, tool) for tool in counted)]
            for case in CASES
            if not case.is_off and (case.peers or case.is_alone or case.flags)
        ),
    )
    return {
        case.title: {tool: statistics.median(ratios(case, tool)) if ratios(case, tool) else None for tool in TOOLS}
        for case in CASES
    }
