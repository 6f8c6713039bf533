"""`lapse.spark`. Each query starts Python afresh to plan it, so there are few. bench/fleet.py has the executors."""
import os
from pathlib import Path

import find_slow
import fleets
import harness
import lapse.spark
import make_traces
import pytest
from pyspark.sql import SparkSession
from pyspark.sql import functions as F


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.ui.enabled": "false",
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.codegen.wholeStage": "false",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def test_rows_are_those_of_each_trace_whatever_was_asked_before(spark):
    fleets.ranks(3)
    scopes = lapse.spark.read(spark, "*.lapse", "scopes")
    assert scopes.columns == [*lapse.read("rank-0.lapse").scopes.to_arrow().column_names, "trace"]
    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    assert scopes.filter("name = 'none' AND start_ns > 5").collect() == []
    spark.conf.unset("spark.sql.python.filterPushdown.enabled")
    sums = F.count("*"), F.countDistinct("id"), F.sum("duration_ns"), F.min("id")
    found = scopes.withColumn("task", F.spark_partition_id()).groupBy("trace", "task").agg(*sums).collect()
    reported = [harness.rows(f"rank-{rank}.lapse")["step"] for rank in range(3)]
    assert sorted(map(tuple, found)) == [
        (os.path.abspath(f"rank-{rank}.lapse"), rank, row["count"], row["count"], row["sum_ns"], (rank << 40) + 2)
        for rank, row in enumerate(reported)
    ]


def test_bad_traces_fail_by_name_or_are_skipped_and_listed(spark):
    fleets.ranks(4)
    strict = lapse.spark.read(spark, "*.lapse", "summary", tasks=1)
    lenient = lapse.spark.read(spark, "*.lapse", "marks", columns=["name"], skip_damaged=True, tasks=1, name="tick")
    fleets.damage("rank-1.lapse")
    os.remove("rank-2.lapse")
    with pytest.raises(Exception, match="rank-1.lapse is damaged"):
        strict.collect()
    assert lenient.columns == ["name", "trace"] and len(lenient.collect()) == 50 + 350
    [(damaged, why_damaged), (vanished, why_vanished)] = lapse.spark.skipped(lenient).collect()
    assert damaged == os.path.abspath("rank-1.lapse") and "block(s) are damaged" in why_damaged
    assert vanished == os.path.abspath("rank-2.lapse") and "No such file" in why_vanished


def test_example_finds_what_was_planted(spark, monkeypatch):
    monkeypatch.setitem(lapse.spark.read.__kwdefaults__, "tasks", 2)
    make_traces.main(Path("runs"), days=4, ranks=5)
    find_slow.with_spark(spark, "runs/*.json", Path("found"))
    fleets.check_findings("found", 4)


def test_small_traces_share_tasks_and_large_ones_do_not():
    for number, size in enumerate([1, 1, 1, 1, 40 << 20, 1, 1]):
        with open(str(number), "w") as file:
            file.truncate(size)
    runs = list(lapse.spark._split(list("0123456"), 3))
    assert runs == [(0, ["0", "1", "2"]), (3, ["3"]), (4, ["4"]), (5, ["5", "6"])]
