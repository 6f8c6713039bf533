"""How often `lapse diff --fail-above 10%` is wrong: on seeded traces, and on real runs with one and three a side.

    python3 bench/gate.py tuning|held-out|real [TRIALS]

runs one part alone. `bench/run gate` runs the last two."""
import json
import os
import sys
from collections import Counter
from collections.abc import Sequence

from gate_shapes import HELD_OUT, TUNING, Shape, write
from tools import LAPSE, check_trace, print_table, program, run, scratch

SEEDS = 200
REAL_TRIALS = 100
FRAMES = 500
SLOWER = 1.2


def judge(old: Sequence[str], new: Sequence[str]) -> Counter[str]:
    """Counts a failure, and whether the gate said that it could not be sure."""
    result = run(LAPSE, "diff", *old, "vs", *new, "--fail-above", "10%", "--format", "json", statuses=(0, 1))
    found = json.loads(result.output)
    is_undecided = any(row["undecided"] for row in found["scopes"] + found["others"])
    return Counter(
        failed=found["failed"],
        drift=found["failed"] and found["may_be_drift"],
        undecided=is_undecided and not found["failed"],
    )


def measure_shapes(shapes: dict[str, Shape], seeds: int) -> None:
    rows = []
    for title, draw in shapes.items():
        alarms = caught = 0
        for seed in range(seeds):
            old = write("old.json", draw, f"{title} {seed} old")
            alarms += judge([old], [write("new.json", draw, f"{title} {seed} rerun")])["failed"]
            caught += judge([old], [write("new.json", draw, f"{title} {seed} slower", SLOWER)])["failed"]
        rows.append((title, f"{100 * alarms / seeds:.1f}%", f"{100 * caught / seeds:.1f}%"))
    print_table((f"Shape, over {seeds} seeds", "False alarms", "Caught"), rows)


def record(trace: str, extra_percent: int) -> str:
    run(LAPSE, "record", "-o", trace, program("gated"), FRAMES, extra_percent)
    check_trace(trace, FRAMES * 4)
    return trace


def measure_real_runs(trials: int) -> None:
    """A trial records the old, unchanged and slower programs in turns, three times. It is one comparison with three
    runs a side, and three with one."""
    tallies: dict[tuple[int, str], Counter[str]] = {}
    loads = []
    for _ in range(trials):
        sides = {"old": 0, "Unchanged": 0, "Slower": round(100 * (SLOWER - 1))}
        turns = [{side: record(f"{side}-{turn}.lapse", extra) for side, extra in sides.items()} for turn in range(3)]
        loads.append(os.getloadavg()[0])
        for side in "Unchanged", "Slower":
            for group in *([turn] for turn in turns), turns:
                verdict = judge([turn["old"] for turn in group], [turn[side] for turn in group])
                tallies.setdefault((len(group), side), Counter()).update(verdict + Counter(all=1))
    print_table(
        ("Runs a side", "Program", "Comparisons", "Failed", "of which it said may be drift", "Passed as undecided"),
        (
            (str(runs), side, *(str(tally[key]) for key in ("all", "failed", "drift", "undecided")))
            for (runs, side), tally in sorted(tallies.items())
        ),
    )
    print(f"The load average was {min(loads):.1f} to {max(loads):.1f}.\n", flush=True)


def measure() -> None:
    with scratch():
        measure_shapes(HELD_OUT, SEEDS)
        measure_real_runs(REAL_TRIALS)


if __name__ == "__main__":
    part, *trials = sys.argv[1:] or [""]
    with scratch():
        if part == "real":
            measure_real_runs(int(trials[0]) if trials else REAL_TRIALS)
        elif part in ("tuning", "held-out"):
            measure_shapes(TUNING if part == "tuning" else HELD_OUT, int(trials[0]) if trials else SEEDS)
        else:
            raise SystemExit(__doc__)
