"""What a call costs under `--functions`, and what one costs that a filter leaves out, in multiples of the floor."""
import re
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tools import LAPSE, check_count, lapse_json, print_table, program, run, scratch, spread

ITERATIONS = 200_000
ROUNDS = 11
PASSES = 7
SHORT = "--min-duration", "100us"


@dataclass(frozen=True)
class Case:
    title: str
    program: str
    name: str
    recorded: str  # the name of its calls
    flags: tuple[str, ...] = ()
    uftrace_flags: tuple[str, ...] | None = None

    @property
    def is_excluded(self) -> bool:
        return "--exclude-name" in self.flags

    def record(self, *more: str) -> tuple[object, ...]:
        return LAPSE, "record", *self.flags, *more, *(["--functions"] if self.program == "functions" else []), "--"


def excluded(title: str, program: str, name: str, recorded: str, uftrace_flags: tuple[str, ...] | None = None) -> Case:
    return Case(f"Excluded: {title}", program, name, recorded, ("--exclude-name", recorded), uftrace_flags)


CASES = [
    Case("Scope, for comparison", "lapse", "scope", "scope"),
    Case("Function", "functions", "hooked_call", "leaf", uftrace_flags=()),
    Case("Inlined function", "functions", "hooked_inlined", "inlined_leaf", uftrace_flags=()),
    Case("Function called by one with no hooks", "functions", "hooked_callback", "leaf", uftrace_flags=()),
    excluded("function", "functions", "hooked_call", "leaf", ("--notrace", "leaf")),
    excluded("scope", "lapse", "scope", "scope"),
    excluded("run-time name", "lapse", "named", "run-time*"),
    excluded("NVTX push and pop, injected", "nvtx", "scope", "scope"),
    excluded("span's enter and exit", "lapse", "turn", "session"),
    excluded("span's create, enter, exit and close", "lapse", "span", "query"),
    Case("Too short: function", "functions", "hooked_call", "leaf", SHORT, ("--time-filter", "100us")),
    Case("Too short: scope", "lapse", "scope", "scope", SHORT),
]


def under_lapse(case: Case) -> float:
    ratio = run(*case.record(), program(case.program), case.name, 1, ITERATIONS, ROUNDS).figures()["ratio"]
    report = lapse_json("report", "--name", case.recorded) if not case.is_excluded else {"scopes": []}
    found = sum(row["count"] for row in report["scopes"]) + report.get("left_out", {}).get("short_calls", 0)
    check_count("Lapse", found, 0 if case.is_excluded else ITERATIONS * ROUNDS)
    return ratio


def under_uftrace(case: Case, flags: tuple[str, ...]) -> float:
    result = run("uftrace", "record", "--no-libcall", *flags, program(case.program), case.name, 1, ITERATIONS, ROUNDS)
    if not flags:
        rows = [line.split() for line in run("uftrace", "report", "--output-fields=call").output.splitlines()]
        check_count("uftrace", sum(int(row[0]) for row in rows if row[1:] == [case.recorded]), ITERATIONS * ROUNDS)
    return result.figures()["ratio"]


def count_instructions(case: Case) -> str:
    """For one iteration, with the loop's own. Readings would make it vary, but short calls are faster with them."""
    callgrind = "valgrind", "--tool=callgrind", f"--toggle-collect={case.name}", "--log-file=log"
    quiet = () if case.flags == SHORT else ("--no-usage",)
    with scratch():
        run(*case.record(*quiet), *callgrind, program(case.program), case.name, 1, ITERATIONS, 1)
        return f"{int(re.findall(r'Collected : ([0-9]+)', Path('log').read_text())[0]) / ITERATIONS:.0f}"


def measure() -> None:
    cases = [case for case in CASES if program(case.program).exists()]
    ours: dict[Case, list[float]] = defaultdict(list)
    theirs: dict[Case, list[float]] = defaultdict(list)
    for _ in range(PASSES):
        for case in cases:
            with scratch():
                ours[case].append(under_lapse(case))
            if case.uftrace_flags is not None and shutil.which("uftrace"):
                with scratch():
                    theirs[case].append(under_uftrace(case, case.uftrace_flags))
    print_table(
        ["A call", "Lapse's instructions", "Lapse", "uftrace"],
        ([case.title, count_instructions(case), spread(ours[case]), spread(theirs[case])] for case in cases),
    )
