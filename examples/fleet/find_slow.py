"""Finds the stragglers among many traces, and the day on which a scope got slower, and writes both as Parquet.

The same SQL runs on DuckDB and on Spark. It reads only each trace's summary and distribution, and no events.
"""
import argparse
from pathlib import Path
from typing import Any

TABLES = ("processes", "summary", "distribution")

RUNS = """
WITH runs AS (
    SELECT trace, min(rank) AS rank, DATE '1970-01-01' + CAST(floor(min(start_unix_ns) / 86400e9) AS INT) AS day
    FROM processes GROUP BY trace)"""

QUERIES = {
    # The ranks whose median is a quarter over that of the day's middle rank.
    "stragglers": f"""{RUNS},
        compared AS (
            SELECT day, domain, name, rank, trace, median_ns,
                   median_ns / nullif(median(median_ns) OVER (PARTITION BY day, domain, name), 0) AS ratio
            FROM summary JOIN runs USING (trace))
        SELECT * FROM compared WHERE ratio > 1.25 ORDER BY day, domain, name, rank""",
    # The days on which the median of all calls is a tenth over the day before's. Distributions merge by adding.
    "slowdowns": f"""{RUNS},
        merged AS (
            SELECT day, domain, name, duration_ns, sum(count) AS calls
            FROM distribution JOIN runs USING (trace) GROUP BY day, domain, name, duration_ns),
        ranked AS (
            SELECT *, sum(calls) OVER (PARTITION BY day, domain, name ORDER BY duration_ns)
                      / sum(calls) OVER (PARTITION BY day, domain, name) AS share
            FROM merged),
        daily AS (
            SELECT day, domain, name, min(duration_ns) FILTER (WHERE share >= 0.5) AS median_ns,
                   min(duration_ns) FILTER (WHERE share >= 0.99) AS p99_ns
            FROM ranked GROUP BY day, domain, name),
        compared AS (
            SELECT *, median_ns / nullif(lag(median_ns) OVER (PARTITION BY domain, name ORDER BY day), 0) AS ratio
            FROM daily)
        SELECT * FROM compared WHERE ratio > 1.1 ORDER BY day, domain, name""",
}


def with_duckdb(traces: str, folder: Path) -> None:
    import duckdb  # type: ignore[import]
    import lapse.fleet

    folder.mkdir(parents=True, exist_ok=True)
    database = duckdb.connect()
    for table in TABLES:
        database.from_arrow(lapse.fleet.read(traces, table)).create(table)
    for name, query in QUERIES.items():
        path = str(folder / f"{name}.parquet")
        database.sql(query).write_parquet(path)
        database.read_parquet(path).show()


def with_spark(spark: Any, traces: str, folder: Path) -> None:
    import lapse.spark

    for table in TABLES:
        lapse.spark.read(spark, traces, table).createOrReplaceTempView(table)
    for name, query in QUERIES.items():
        path = str(folder.resolve() / f"{name}.parquet")
        spark.sql(query).write.parquet(path, mode="overwrite", compression="zstd")
        spark.read.parquet(path).show(truncate=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", help="a glob, such as 'runs/*.lapse'")
    parser.add_argument("folder", type=Path, help="where to write stragglers.parquet and slowdowns.parquet")
    parser.add_argument("--spark", action="store_true", help="run on Spark, as under spark-submit")
    arguments = parser.parse_args()
    if arguments.spark:
        from pyspark.sql import SparkSession  # type: ignore[import]

        with_spark(SparkSession.builder.getOrCreate(), arguments.traces, arguments.folder)
    else:
        with_duckdb(arguments.traces, arguments.folder)


if __name__ == "__main__":
    main()
