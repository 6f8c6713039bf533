"""How often `lapse report --view slowest` names the cause and the place that programs/planted.c planted.

    python3 bench/causes.py [PROGRAM...]

runs only those programs, and also lists the answers that are not right, but for disturbed frames."""
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tools import BUILD, LAPSE, check_count, lapse_json, print_table, program, remove, run, scratch

PROGRAMS = {
    "flat": ("planted", "flat"),
    "deep": ("planted", "deep"),
    "pool": ("planted", "pool"),
    "NVTX": ("planted_nvtx", "flat"),
}
TRIALS = {1: 20, 10: 20, 100: 5}  # for each cause, alone and mixed, by its size in milliseconds
VERDICTS = "right", "wrong", "unknown"


@dataclass
class Trial:
    program: str
    kind: str
    milliseconds: int
    verdict: str
    is_disturbed: bool  # by the program's own clocks, the machine took at least half as long from it as was planted


def judge(planted: dict[str, Any], call: dict[str, Any]) -> str:
    """An answer is right if its cause, its whole path and any lock's holder are. Any other named cause is wrong."""
    if call["cause"] == "unknown":
        return "unknown"
    holder = call["holder"] and (call["holder"]["thread"], call["holder"]["path"])
    expected = planted["cause"], planted["path"], ("saver", ["autosave"]) if planted["cause"] == "lock" else None
    return "right" if (call["cause"], call["cause_path"], holder) == expected else "wrong"


def record(title: str, causes: str) -> str:
    """Returns what the program printed."""
    name, shape = PROGRAMS[title]
    command = program(name), shape, causes, *TRIALS.values()
    remove("trace.lapse")
    if causes == "program":
        return run(LAPSE, "record", *command).output
    injection = {"NVTX_INJECTION64_PATH": str(BUILD / "lib/liblapse-nvtx.so")} if title == "NVTX" else {}
    return run(*command, env={"LAPSE_OUTPUT": "trace.lapse", **injection}).output


def try_program(title: str, is_verbose: bool) -> Iterator[Trial]:
    for causes in "program", "recorder":
        plan = [json.loads(line) for line in record(title, causes).splitlines()]
        calls = lapse_json("report", "--view", "slowest", "--name", "frame", "--top", 1_000_000)["slowest"]
        check_count("Lapse", len(calls), plan[-1]["frame"] + 1)
        by_frame = {call["fields"]["payload"]: call for call in calls}
        for planted in plan:
            first, second, call = planted["first"], planted["second"], by_frame[planted["frame"]]
            kind = "mixed" if second["cause"] else first["cause"]
            trial = Trial(title, kind, planted["ms"], judge(first, call), planted["unplanned_ms"] >= planted["ms"] / 2)
            if is_verbose and trial.verdict != "right" and not trial.is_disturbed:
                said = "; ".join(cause["text"] for cause in call["causes"])
                print(f"{trial}: planted {first['cause']} in {first['path'][-1]} {second['cause']}, said {said}")
            yield trial


def print_rates(title: str, trials: Sequence[Trial], group_of: Callable[[Trial], str]) -> None:
    counts: dict[str, dict[int, Counter[str]]] = {}
    for trial in trials:
        counts.setdefault(group_of(trial), {size: Counter() for size in TRIALS})[trial.milliseconds][trial.verdict] += 1
    print_table(
        (title, *(f"{size} ms: right, wrong, unknown" for size in TRIALS)),
        (
            (group, *(f"{each['right']}, {each['wrong']}, {each['unknown']}" for each in by_size.values()))
            for group, by_size in counts.items()
        ),
    )


def shares(title: str, trials: Sequence[Trial]) -> Sequence[str]:
    verdicts = Counter(trial.verdict for trial in trials)
    return title, str(len(trials)), *(f"{100 * verdicts[key] / max(len(trials), 1):.1f}%" for key in VERDICTS)


def measure(titles: Sequence[str] = ()) -> None:
    with scratch():
        trials = [trial for title in titles or PROGRAMS for trial in try_program(title, bool(titles))]
    print_rates("Planted cause", trials, lambda trial: trial.kind)
    print_rates("Program", trials, lambda trial: trial.program)
    print_table(
        ("Planted frames", "Count", *(verdict.title() for verdict in VERDICTS)),
        (
            shares(f"{size}{which}", [each for each in chosen if each.milliseconds in sizes])
            for size, sizes in (("10 ms and more", {10, 100}), ("1 ms", {1}))
            for which, chosen in (("", trials), (", undisturbed", [each for each in trials if not each.is_disturbed]))
        ),
    )


if __name__ == "__main__":
    if set(sys.argv[1:]) - set(PROGRAMS):
        raise SystemExit(f"{__doc__} The programs are {', '.join(PROGRAMS)}.")
    measure(sys.argv[1:])
