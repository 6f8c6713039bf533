"""What `lapse record --openusd` costs a stock OpenUSD program, beside what OpenUSD's own collector costs it."""
import statistics
from pathlib import Path

from tools import LAPSE, PEERS, check_count, check_trace, lapse_json, print_table, program, run, scratch, times

RUNS, STAGE_RUNS, ROUNDS, ITERATIONS = 5, 15, 11, 50_000
CASES = {"Static scope": "scope", "Dynamic scope": "named", "Static counter": "counter"}
RECORD = (LAPSE, "record", "--openusd", "--")

# Prints how long the stage took to open, and then how many scopes OpenUSD's collector holds.
OPEN_STAGE = """import os, sys, time
from pxr import Trace, Usd
Trace.Collector().enabled = sys.argv[1] == "own"
start = time.perf_counter()
stage = Usd.Stage.Open("scene.usda")
print('{"seconds": %f}' % (time.perf_counter() - start))
Trace.Collector().enabled = False
reporter = Trace.Reporter.globalReporter
reporter.UpdateTraceTrees()
def count(node): return sum(child.count + count(child) for child in node.children)
print('{"events": %d}' % sum(map(count, reporter.aggregateTreeRoot.children)), flush=True)
os._exit(0)"""


def measure_case(name: str) -> tuple[float, float]:
    command = program("openusd"), name, 1, ITERATIONS, ROUNDS
    with scratch():
        hooked = run(*RECORD, *command, env={"BENCH_OFF": "1"}).figures()
        check_trace("trace.lapse", ITERATIONS * ROUNDS)
        own = run(*command).figures()
        check_count("OpenUSD", own["events"], ITERATIONS * ROUNDS)
    return hooked["ratio"], own["ratio"]


def measure_stage() -> None:
    command, env = (PEERS / "python/bin/python", "-c", OPEN_STAGE), {"PXR_WORK_THREAD_LIMIT": "1"}
    with scratch():
        prims = "".join(f'def "P{i}" (references = </Part>) {{}}\n' for i in range(5000))
        Path("scene.usda").write_text('#usda 1.0\ndef Xform "Part" {\ndef Sphere "Ball" {}\n}\n' + prims)
        commands = (*command, "off"), (*RECORD, *command, "off"), (*command, "own")
        runs = [[run(*each, env=env).figures() for each in commands] for _ in range(STAGE_RUNS)]
        recorded = lapse_json("info", "trace.lapse")["events"]["scopes"]
    own = runs[-1][2]["events"]
    titles = "Untraced", f"`lapse record --openusd`: {recorded:,} scopes", f"OpenUSD's collector: {own:,} scopes"
    columns = [[each["seconds"] * 1000 for each in column] for column in zip(*runs)]
    rows = [[title, f"{statistics.median(ms):.0f} ms"] for title, ms in zip(titles, columns)]
    print_table(["Opening a stage of 10,000 prims", "Median"], rows)


def measure() -> None:
    if not program("openusd").exists():
        return
    rows = []
    for title, name in CASES.items():
        runs = [measure_case(name) for _ in range(RUNS)]
        rows.append([title, *(times(statistics.median(column)) for column in zip(*runs))])
    print_table(["", "`lapse record --openusd`", "OpenUSD's collector"], rows)
    measure_stage()
