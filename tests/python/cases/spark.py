"""`lapse.spark`. Each query starts Python afresh to plan it, so there are few. bench/fleet.py has the executors."""
import functools
import os
from pathlib import Path

import find_slow
import fleets
import harness
import lapse.fleet
import lapse.spark
import make_traces
import pyarrow
import pytest
import samples
import written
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


def scanned(frame):
    """Runs the query. Returns its rows, and the columns and the number of rows that each scan gave to Spark."""
    rows = frame.collect()
    leaves = frame._jdf.queryExecution().executedPlan().collectLeaves()
    scans = map(leaves.apply, range(leaves.size()))
    return rows, [(set(scan.schema().fieldNames()), scan.metrics().apply("numOutputRows").value()) for scan in scans]


def test_each_scan_reads_only_the_columns_and_rows_that_it_needs(spark):
    samples.shop().save("a[1].lapse")
    fleets.ranks(2)
    scopes = lapse.spark.read(spark, "*.lapse", "scopes", tasks=1)
    everything = pyarrow.table(lapse.fleet.read("*.lapse", "scopes")).to_pylist()
    filters = {
        "name = 'step' AND start_ns > 900000 AND end_ns <= 2000000": lambda row: (
            row["name"] == "step" and row["start_ns"] > 900000 and row["end_ns"] <= 2000000
        ),
        "name IN ('query', 'none') OR name LIKE 'req%'": lambda row: row["name"] in ("query", "request"),
        "trace LIKE '%[1].lapse'": lambda row: row["trace"].endswith("[1].lapse"),
        "trace LIKE '%rank-1%' AND duration_ns < 30000": lambda row: (
            "rank-1" in row["trace"] and row["duration_ns"] < 30000
        ),
    }
    parts = [scopes.filter(condition).select("id") for condition in filters]
    rows, scans = scanned(functools.reduce(lambda left, right: left.union(right), parts))
    ids = [[row["id"] for row in everything if passes(row)] for passes in filters.values()]
    assert all(0 < len(some) < len(everything) for some in ids)
    assert sorted(row.id for row in rows) == sorted(sum(ids, []))
    assert [count for _, count in scans] == list(map(len, ids))
    assert [columns - {"id"} for columns, _ in scans] == [
        {"name", "start_ns", "end_ns"},
        {"name"},
        {"trace"},
        {"trace", "duration_ns"},
    ]
    assert scopes.count() == len(everything)


def test_filters_that_the_library_cannot_test_are_left_to_spark(spark):
    path = samples.shop().save()
    condition = "(name = 'query' OR depth = 0) AND id > 1 AND open = false AND kind <> 'x' AND name NOT IN ('a*', '?')"
    found = lapse.spark.read(spark, path, "scopes").filter(condition).select("id").collect()
    assert len(found) > 2 and sorted(map(tuple, found)) == harness.sql(
        path, f"SELECT id FROM scopes WHERE {condition} ORDER BY id"
    )


def test_rows_at_a_bound_are_kept_or_dropped_as_the_comparison_says(spark):
    trace = written.Trace()
    trace.process().thread().mark(1, "a").mark(2, "b").mark(3, "c")
    marks = lapse.spark.read(spark, trace.save(), "marks")
    parts = [marks.filter(f"time_ns {sign} 2").select(F.lit(sign), "name") for sign in ("<", "<=", "=", ">=", ">")]
    found = functools.reduce(lambda left, right: left.union(right), parts).collect()
    assert sorted(sign + name for sign, name in found) == ["<=a", "<=b", "<a", "=b", ">=b", ">=c", ">c"]


def test_scan_that_needs_no_column_has_one_for_the_sake_of_spark_4_0(spark):
    fleets.ranks(1)
    rows, scans = scanned(lapse.spark.read(spark, "*.lapse", "marks").select(F.lit(1)))
    assert len(rows) == 50 and scans == [({"id"}, 50)]


def test_chain_of_ors_may_be_deeper_than_pythons_stack(spark):
    sources = spark._jvm.org.apache.spark.sql.sources
    chain = functools.reduce(sources.Or, (sources.EqualTo("depth", depth) for depth in range(1200)))
    assert lapse._spark_pushdown._condition(chain) == ("depth", None, 0, 1199)


def test_many_scans_in_one_query_in_a_second_session(spark):
    path = samples.shop().save()
    lapse.spark.read(spark, path, "scopes")
    scopes = lapse.spark.read(spark.newSession(), path, "scopes")
    [(count,)] = harness.sql(path, "SELECT count(*) FROM scopes")
    assert functools.reduce(lambda left, right: left.union(right), [scopes] * 6).count() == 6 * count


def test_text_that_is_not_utf8_is_compared_as_bytes(spark):
    trace = written.Trace()
    trace.process().thread().mark(1, "café").mark(2, "tea")
    marks = lapse.spark.read(spark, trace.save(), "marks").filter("endswith(name, cast(x'a9' AS string))")
    assert [row.name for row in marks.collect()] == ["café"]


def test_cached_frame_is_used_by_later_queries(spark):
    path = samples.shop().save()
    marks = lapse.spark.read(spark, path, "marks").cache()
    names = [row.name for row in marks.collect()]
    os.remove(path)
    assert names and [row.name for row in marks.select("name").collect()] == names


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
    runs = lapse.spark._split(list(enumerate("0123456")), 3)
    assert [[number for number, _ in run] for run in runs] == [[0, 1, 2], [3], [4], [5, 6]]
