"""Makes up the traces of a nightly job, as Trace Event JSON: make_traces.py FOLDER [DAYS RANKS].

Rank 3 is slow at `compute` on the second and third days. In the last quarter of the days, `exchange` is slower on all.
"""
import json
import random
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path

FIRST_NIGHT = datetime(2026, 3, 1, 2, tzinfo=timezone.utc)
STEPS = 100


def events(medians_us: dict[str, float], noise: random.Random) -> list[dict[str, object]]:
    made: list[dict[str, object]] = []
    now_us = 0
    for _ in range(STEPS):
        for name, median_us in medians_us.items():
            duration_us = round(median_us * noise.lognormvariate(0, 0.1))
            made.append({"ph": "X", "pid": 1, "tid": 1, "name": name, "ts": now_us, "dur": duration_us})
            now_us += duration_us
    return made


def main(folder: Path, days: int = 20, ranks: int = 50) -> None:
    noise = random.Random(1)
    folder.mkdir(parents=True, exist_ok=True)
    for day in range(days):
        for rank in range(ranks):
            medians_us: dict[str, float] = {
                "load": 2000,
                "compute": 15000 if rank == 3 and day in (1, 2) else 10000,
                "exchange": 1300 if day >= days * 3 // 4 else 1000,
            }
            trace = {
                "baseTimeNanoseconds": int((FIRST_NIGHT + timedelta(days=day)).timestamp()) * 10**9,
                "distributedInfo": {"rank": rank},
                "traceEvents": events(medians_us, noise),
            }
            (folder / f"run-{day:02}-{rank:02}.json").write_text(json.dumps(trace))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
