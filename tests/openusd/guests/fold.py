"""Has OpenUSD record random call trees, and writes each as N.json beside its folded report, N.txt.

The arguments are the first seed and the number of trees.
"""
import itertools
import random
import sys

from pxr import Trace

collector, reporter = Trace.Collector(), Trace.Reporter.globalReporter
reporter.shouldAdjustForOverheadAndNoise = False
reporter.foldRecursiveCalls = True
collector.enabled = True


def call(dice, clock, names, depth):
    name = dice.choice(names)
    collector.BeginEventAtTime(name, next(clock))
    for _ in range(dice.randint(0 if depth < 5 else 1, 3) if depth else 0):
        call(dice, clock, names, depth - 1)
    collector.EndEventAtTime(name, next(clock))


first, count = map(int, sys.argv[1:])
for seed in range(first, first + count):
    dice, clock = random.Random(seed), itertools.count(1)
    names = "ABCDEFG"[: 2 + seed % 6]
    reporter.ClearTree()
    for _ in range(2):
        call(dice, clock, names, dice.randint(3, 6))
    reporter.ReportChromeTracingToFile(f"{seed}.json")
    reporter.Report(f"{seed}.txt")
