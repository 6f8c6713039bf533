"""How often `lapse diff --fail-above 20%` is wrong, on real recordings with one run a side."""
from tools import LAPSE, check_trace, program, remove, run, scratch

TRIALS = 100
BATCHES = 500


def record(trace: str, extra_percent: int) -> None:
    remove(trace)
    run(LAPSE, "record", "-o", trace, program("realistic"), BATCHES, extra_percent)
    check_trace(trace, BATCHES * 801)


def fails(extra_percent: int) -> bool:
    record("old.lapse", 0)
    record("new.lapse", extra_percent)
    result = run(LAPSE, "diff", "old.lapse", "new.lapse", "--fail-above", "20%", "--format", "json", statuses=(0, 1))
    return '"failed": true' in result.output


def measure() -> None:
    with scratch():
        unchanged, slower = (sum(fails(extra_percent) for _ in range(TRIALS)) for extra_percent in (0, 50))
    print(
        f"The gate failed {unchanged} of {TRIALS} unchanged reruns, "
        f"and {slower} of {TRIALS} with one scope 50% slower.\n",
        flush=True,
    )
