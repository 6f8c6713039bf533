"""Composes a stage on TBB's threads. With an argument, OpenUSD's own collector is on, and reports to that file."""
import os
import sys

import nvtx
from pxr import Trace

if len(sys.argv) > 1:
    Trace.Collector().enabled = True

from pxr import Usd, UsdGeom, Work  # noqa: E402

Work.SetConcurrencyLimit(4)
with nvtx.annotate("load"), Trace.TraceScope("in Python"):
    stage = Usd.Stage.Open("scene.usda")
with nvtx.annotate("measure"):
    UsdGeom.BBoxCache(0, ["default"]).ComputeWorldBound(stage.GetPseudoRoot())
print(len(list(stage.Traverse())), flush=True)
if len(sys.argv) > 1:
    Trace.Reporter.globalReporter.ReportChromeTracingToFile(sys.argv[1])
os._exit(0)  # closing the stage would make scopes that the report lacks
