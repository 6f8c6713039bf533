"""The part of fleet.py that needs pyarrow and Spark. It reads the traces in the working folder, and prints JSON."""
import json
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import lapse.fleet
import pyarrow  # type: ignore[import]


def time_pyarrow(way: str) -> dict[str, Any]:
    pyarrow.table({"warm": [1]})  # Its first table imports pandas.
    start = time.perf_counter()
    if way == "summary":
        count = sum(pyarrow.table(lapse.fleet.read("trace.lapse", "summary"))["count"].to_pylist())
    else:
        scopes = lapse.read("trace.lapse").scopes
        scopes = scopes.select("name", "duration_ns") if "two" in way else scopes
        batches = [pyarrow.table(scopes)] if "whole" in way else pyarrow.RecordBatchReader.from_stream(scopes)
        count = sum(map(len, batches))
    return {"scopes": count, "seconds": time.perf_counter() - start}


def descendants(pid: int) -> list[int]:
    children = [
        int(child) for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()
    ]
    return children + [each for child in children for each in descendants(child)]


def kill_an_executor(spark: Any, job: Any) -> None:
    """Once a fifth of the tasks are done."""
    tracker = spark.sparkContext.statusTracker()
    executor = next(
        pid
        for pid in descendants(os.getpid())
        if b"CoarseGrainedExecutorBackend" in Path(f"/proc/{pid}/cmdline").read_bytes()
    )
    while not job.done():
        stages = [stage for stage in map(tracker.getStageInfo, tracker.getActiveStageIds()) if stage]
        if any(stage.numTasks / 5 <= stage.numCompletedTasks < stage.numTasks / 2 for stage in stages):
            os.kill(executor, signal.SIGKILL)
            return
        time.sleep(0.05)
    raise SystemExit("the job ended before an executor could be killed")


def time_spark(few: int) -> dict[str, Any]:
    import lapse.spark
    from pyspark.sql import SparkSession  # type: ignore[import]

    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": os.getcwd(),
        "spark.sql.shuffle.partitions": "1",
        "spark.executorEnv.LAPSE_READER_THREADS": "1",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
    }
    spark = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    paths = sorted(Path("fleet").iterdir())

    def query(traces: list[Path], table: str = "scopes", where: str = "true") -> dict[str, Any]:
        start = time.perf_counter()
        sums = {"scopes": "count(*), sum(duration_ns)", "summary": "sum(count), sum(sum_ns)"}[table]
        lapse.spark.read(spark, traces, table).createOrReplaceTempView("rows")
        rows = spark.sql(f"SELECT name, {sums} FROM rows WHERE {where} GROUP BY name").collect()
        return {"sums": {name: figures for name, *figures in rows}, "seconds": time.perf_counter() - start}

    try:
        query(paths[:few])  # warms the executors up
        found = {"few": query(paths[:few]), "many": query(paths), "summary": query(paths, "summary")}
        found["large"] = query([Path("trace.lapse")] * 2)
        found["chosen"] = query([Path("trace.lapse")] * 2, where=sys.argv[3])
        with ThreadPoolExecutor() as pool:
            job = pool.submit(query, paths)
            kill_an_executor(spark, job)
        return {**found, "killed": job.result()}
    finally:
        spark.stop()


if __name__ == "__main__":
    print(json.dumps(time_spark(int(sys.argv[2])) if sys.argv[1] == "spark" else time_pyarrow(sys.argv[1])))
