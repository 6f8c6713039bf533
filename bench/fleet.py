"""What it costs to read traces into pyarrow and on Spark. The measuring runs in the Python that has those."""
import json
import statistics
import sys
from pathlib import Path
from typing import Any

from reading import SCOPES, per_scope, record
from tools import (
    BUILD,
    ISOLATED,
    LAPSE,
    PEERS,
    check_count,
    check_trace,
    floor_ns,
    lapse_json,
    peak_mib,
    print_table,
    program,
    run,
    scratch,
)

PYTHON = PEERS / "data/bin/python"
DATA_TOOLS = (
    "env",
    f"PYTHONPATH={BUILD}/lib/lapse/python",
    f"JAVA_HOME={PEERS}/data/lib/jvm",
    f"PYSPARK_PYTHON={PYTHON}",
    "SPARK_LOCAL_IP=127.0.0.1",
    "SPARK_LOCAL_HOSTNAME=localhost",
)
WAYS = {
    "streamed": "`scopes`, batch by batch",
    "two": "Its `name` and `duration_ns`, batch by batch",
    "whole": "`scopes`, all kept in one table",
    "whole two": "Its `name` and `duration_ns`, all kept",
}
RUNS = 5
FEW_TRACES, TRACE_SCOPES, KINDS = 10, 99_999, 4
SLOW_CALLS = "name = 'outer' AND duration_ns > 1000"
RANKS, RANK_SCOPES, CORES = 10_000, 100_000_000, 1000


def consumer(*arguments: object) -> tuple[object, ...]:
    return *DATA_TOOLS, PYTHON, Path(__file__).with_name("fleet_consumers.py"), *arguments


def read_seconds(way: str, scopes: int, *before: object) -> float:
    results = [run(*before, *consumer(way)).figures() for _ in range(RUNS)]
    for result in results:
        check_count("pyarrow", result["scopes"], scopes)
    return statistics.median(result["seconds"] for result in results)


def measure_arrow() -> None:
    record(SCOPES // 30 * 3)
    smaller_mib = {way: peak_mib(*consumer(way)) for way in WAYS}
    record(SCOPES)
    floor = floor_ns()
    rows = []
    for way, title in WAYS.items():
        memory = f"{smaller_mib[way]:.0f} MiB", f"{peak_mib(*consumer(way)):.0f} MiB"
        rows.append([title, per_scope(read_seconds(way, SCOPES), SCOPES, floor), *memory])
    print_table(["Into pyarrow, with `lapse.read`", "A scope, of 10M", "Python's peak, 1M", "Python's peak, 10M"], rows)


def make_fleet() -> dict[str, list[int]]:
    """Records a few traces, and links to them many times. Returns the count and the sum of each name, over all."""
    for kind in range(KINDS):
        run(LAPSE, "record", "-o", f"{kind}.lapse", program("nested"), TRACE_SCOPES)
        check_trace(f"{kind}.lapse", TRACE_SCOPES)
    reports = [lapse_json("report", f"{kind}.lapse")["scopes"] for kind in range(KINDS)]
    Path("fleet").mkdir()
    expected: dict[str, list[int]] = {}
    for number in range(10 * FEW_TRACES):
        Path(f"fleet/{number:03}.lapse").hardlink_to(f"{number % KINDS}.lapse")
        for row in reports[number % KINDS]:
            count, sum_ns = expected.get(row["name"], [0, 0])
            expected[row["name"]] = [count + row["count"], sum_ns + row["sum_ns"]]
    return expected


def measure_spark() -> float:
    """Returns the nanoseconds that an executor takes for a scope's row, when each of the two has one large trace."""
    expected = make_fleet()
    found: Any = json.loads(run(*ISOLATED, *consumer("spark", FEW_TRACES, SLOW_CALLS)).output.splitlines()[-1])
    for case in "many", "summary", "killed":
        if found[case]["sums"] != expected:
            raise SystemExit(f"Spark found {found[case]['sums']} in the case '{case}', but lapse report {expected}")
    check_count("Spark", sum(count for count, _ in found["large"]["sums"].values()), 2 * SCOPES)
    [slow] = lapse_json("report", "trace.lapse", "--name=outer", "--longer-than=1us")["scopes"]
    check_count("Spark", found["chosen"]["sums"]["outer"][0], 2 * slow["count"])
    few, many = found["few"]["seconds"], found["many"]["seconds"]
    print_table(
        ["Spark, with two executors", "Time", "Counts and sums"],
        [
            [f"`scopes` of {FEW_TRACES} traces of 100,000", f"{few:.1f} s", ""],
            [f"Of {10 * FEW_TRACES}", f"{many:.1f} s, {many / few:.1f} times as long", "equal `lapse report`'s"],
            ["The same, with an executor killed midway", f"{found['killed']['seconds']:.1f} s", "equal"],
            [f"`summary` of {10 * FEW_TRACES}", f"{found['summary']['seconds']:.1f} s", "equal"],
            ["`scopes` of 2 traces of 10M", f"{found['large']['seconds']:.1f} s", "all counted"],
            [f"The same, `WHERE {SLOW_CALLS}`", f"{found['chosen']['seconds']:.1f} s", "all counted"],
        ],
    )
    return float(found["large"]["seconds"] * 1e9 / SCOPES)


def measure() -> None:
    if not PYTHON.exists():
        print("The peer 'data' is not installed, so Python and Spark are not measured.", file=sys.stderr)
        return
    with scratch():
        measure_arrow()
        summary_ns = read_seconds("summary", SCOPES, "taskset", "--cpu-list", "0") * 1e9 / SCOPES
        stored_tb = Path("trace.lapse").stat().st_size / SCOPES * RANKS * RANK_SCOPES / 1e12
        rates = {"`summary` or `distribution`": summary_ns, "Two columns of `scopes`, through Spark": measure_spark()}
    hours = {title: rate_ns * RANKS * RANK_SCOPES / 3600e9 for title, rate_ns in rates.items()}
    print_table(
        [
            f"Estimate for 10,000 ranks of 100M scopes ({stored_tb:.1f} TB)",
            "One core, measured",
            "Core-hours",
            "On 1,000 cores",
        ],
        [
            [title, f"{rates[title]:.0f} ns a scope", f"{hours[title]:.1f}", f"{hours[title] * 3600 / CORES:.0f} s"]
            for title in rates
        ],
    )
