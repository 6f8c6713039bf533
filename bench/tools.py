"""Runs programs for the benchmarks, and prints their tables."""
import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("LAPSE_BUILD", Path(__file__).resolve().parents[1] / "build/bench"))
PEERS = Path(os.environ.get("LAPSE_PEERS", Path.home() / ".cache/lapse/peers"))
LAPSE = BUILD / "bin/lapse"
NSYS = next(PEERS.glob("nsight/nsight-compute-*/host/target-linux-x64/nsys"), None)
NSYS_PROFILE = (NSYS, "profile", "-t", "nvtx", "-s", "none", "--cpuctxsw=none", "-o", "nsight")
# The peers that have daemons run with no network but loopback.
ISOLATED = (
    "unshare",
    "--net",
    "--mount",
    *(("--map-root-user",) if os.geteuid() else ()),
    "sh",
    "-c",
    'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"',
    "sh",
)


@dataclass
class Result:
    output: str
    seconds: float
    cpu_seconds: float  # of the command and all the processes that it waited for

    def figures(self) -> dict[str, float]:
        """All that the program printed as JSON."""
        return {
            key: value
            for line in self.output.splitlines()
            if line.startswith("{")
            for key, value in json.loads(line).items()
        }


def program(name: str) -> Path:
    return BUILD / "bench" / name


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command: object, env: dict[str, str] | None = None, statuses: Sequence[int] = (0,)) -> Result:
    start, cpu_start = time.perf_counter(), children_cpu_seconds()
    done = subprocess.run(
        [str(word) for word in command], env={**os.environ, **(env or {})}, capture_output=True, text=True
    )
    if done.returncode not in statuses:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return Result(done.stdout, time.perf_counter() - start, children_cpu_seconds() - cpu_start)


def median_seconds(*command: object, runs: int = 5) -> float:
    return statistics.median(run(*command).seconds for _ in range(runs))


def peak_mib(*command: object) -> float:
    """GNU time starts it, since a child of Python would inherit Python's own peak."""
    run("time", "--format=%M", "--output=peak", *command)
    return int(Path("peak").read_text()) / 1024


@contextmanager
def scratch() -> Iterator[None]:
    """Works in an empty folder, on the disk of the build, once earlier writes have reached it."""
    os.sync()
    with tempfile.TemporaryDirectory(dir=BUILD) as folder, chdir(folder):
        yield


def lapse_json(*arguments: object) -> Any:
    return json.loads(run(LAPSE, *arguments, "--format", "json").output)


def check_count(who: str, found: float, expected: int) -> None:
    if found != expected:
        raise SystemExit(f"{who} kept {found} of {expected} events, so its time is no result")


def check_trace(trace: object, expected: int) -> None:
    found = lapse_json("info", trace)
    kinds = ("scopes", "turns", "ranges", "counter_samples")
    overwritten = found["problems"].pop("overwritten_events")  # by a ring, on purpose
    if any(found["problems"].values()):
        raise SystemExit(f"the trace has problems, so its time is no result: {found['problems']}")
    check_count("Lapse", sum(found["events"][kind] for kind in kinds) + overwritten, expected)


def remove(path: str) -> None:
    if Path(path).is_dir():
        shutil.rmtree(path)
    Path(path).unlink(missing_ok=True)


def floor_ns() -> float:
    return run(program("lapse"), "floor", 1, 500_000, 21).figures()["floor_ns"]


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.{0 if ratio >= 20 else 1 if ratio >= 3 else 2 if ratio >= 0.1 else 3}f}×"


def spread(values: Sequence[float]) -> str:
    """The median, and the first and third quartiles."""
    if len(values) < 2:
        return times(values[0]) if values else ""
    low, median, high = statistics.quantiles(values, method="inclusive")
    return f"{times(median)} ({times(low)[:-1]}–{times(high)[:-1]})"


def print_table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (titles, ["---"] * len(titles), *rows):
        print("| " + " | ".join(row) + " |")
    print(flush=True)
