"""A Spark data source. Executors decode traces themselves, from paths that they share with the driver.

It takes no filters from Spark's planner. Spark 4.1 keeps one reader for all the scans of a Python data source's
DataFrame, so a filter pushed into one query would drop rows from the next, and from the other side of a union.
"""
import json
import math
import os
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition  # type: ignore[import]
from pyspark.sql.pandas.types import from_arrow_schema  # type: ignore[import]

from ._library import Error
from ._options import Option
from ._trace import PathLike
from .fleet import Query, as_text, find, warn_of_skip

__all__ = ["read", "skipped"]

# A task costs as much as reading many small traces, so past this many tasks, small traces share one.
USUAL_TASKS = 64
TASK_BYTES = 32 << 20

_sessions: "weakref.WeakSet[Any]" = weakref.WeakSet()
_requests: "weakref.WeakKeyDictionary[Any, dict[str, Any]]" = weakref.WeakKeyDictionary()


def _stored_bytes(path: str) -> int:
    try:
        return sum(each.stat().st_size for each in os.scandir(path)) if os.path.isdir(path) else os.path.getsize(path)
    except OSError:
        return 0  # The executor reports it.


def _split(paths: list[str], tasks: int) -> Iterator[tuple[int, list[str]]]:
    """Runs of neighbouring traces, each after the number of its first."""
    most_traces = math.ceil(len(paths) / tasks)
    first = held_bytes = 0
    for number, size in enumerate(map(_stored_bytes, paths)):
        if number > first and (number - first == most_traces or held_bytes + size > TASK_BYTES):
            yield first, paths[first:number]
            first, held_bytes = number, 0
        held_bytes += size
    yield first, paths[first:]


class _Reader(DataSourceReader):  # type: ignore[misc]
    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request

    def partitions(self) -> list[Any]:
        return [InputPartition(run) for run in _split(self.request["paths"], self.request["tasks"])]

    def read(self, partition: Any) -> Iterator[Any]:
        query = Query(**self.request["query"])
        first_number, paths = partition.value
        if not self.request["lists_skipped"]:
            yield from query.batches(paths, first_number, warn_of_skip)
            return
        for path in paths:
            try:
                query.open_checked(path)
            except Error as failure:
                yield as_text(path), str(failure)


class _Source(DataSource):  # type: ignore[misc]
    @classmethod
    def name(cls) -> str:
        return "lapse"

    def reader(self, schema: Any) -> _Reader:
        return _Reader(json.loads(self.options["request"]))


def _load(spark: Any, request: dict[str, Any], schema: Any) -> Any:
    if spark not in _sessions:
        spark.dataSource.register(_Source)
        _sessions.add(spark)
    return spark.read.format("lapse").schema(schema).option("request", json.dumps(request)).load()


def read(
    spark: Any,
    traces: PathLike | Iterable[PathLike],
    table: str,
    *,
    columns: Iterable[str] | None = None,
    skip_damaged: bool = False,
    tasks: int = USUAL_TASKS,
    **filters: Option,
) -> Any:
    """A table of docs/sql.md and a `trace` column, over the traces of a glob or a list, as a DataFrame.

    Executors make only the `columns`, and only the rows that pass the filters, which are those of `lapse.read`.
    A damaged or vanished trace fails the query, unless `skip_damaged` is set. Small traces share about `tasks` tasks.
    """
    if tasks < 1:
        raise ValueError(f"tasks must be at least 1, not {tasks}")
    query = Query.of(table, columns, skip_damaged, filters)
    request = {"paths": find(traces), "query": asdict(query), "tasks": tasks, "lists_skipped": False}
    frame = _load(spark, request, from_arrow_schema(query.schema()))
    _requests[frame] = request
    return frame


def skipped(frame: Any) -> Any:
    """The traces that a DataFrame from `read` skips, as a DataFrame of `trace` and `error`. It checks them afresh."""
    if frame not in _requests:
        raise Error("lapse.spark.skipped() takes the very DataFrame that lapse.spark.read() returned.")
    return _load(frame.sparkSession, {**_requests[frame], "lists_skipped": True}, "trace string, error string")
