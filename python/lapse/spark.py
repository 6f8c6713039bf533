"""A Spark data source. Executors decode traces themselves, from paths that they share with the driver."""
import fnmatch
import functools
import itertools
import json
import math
import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition  # type: ignore[import]
from pyspark.sql.pandas.types import from_arrow_schema  # type: ignore[import]

from ._library import Error
from ._options import Condition, Option
from ._spark_pushdown import with_pushdown
from ._trace import PathLike
from .fleet import Query, as_text, find

__all__ = ["read", "skipped"]

# A task costs as much as reading many small traces, so past this many tasks, small traces share one.
USUAL_TASKS = 64
TASK_BYTES = 32 << 20

# A trace's place among all the paths, which its ids follow, and its path.
_Numbered = tuple[int, str]

_source_numbers = itertools.count()
_source_names: "weakref.WeakKeyDictionary[Any, str]" = weakref.WeakKeyDictionary()
_requests: "weakref.WeakKeyDictionary[Any, dict[str, Any]]" = weakref.WeakKeyDictionary()


def _stored_bytes(path: str) -> int:
    try:
        return sum(each.stat().st_size for each in os.scandir(path)) if os.path.isdir(path) else os.path.getsize(path)
    except OSError:
        return 0  # The executor reports it.


def _split(traces: list[_Numbered], tasks: int) -> Iterator[list[_Numbered]]:
    """Runs of neighbouring traces. There is always one, though it may be empty."""
    most_traces = math.ceil(len(traces) / tasks)
    first = held_bytes = 0
    for at, size in enumerate(_stored_bytes(path) for _, path in traces):
        if at > first and (at - first == most_traces or held_bytes + size > TASK_BYTES):
            yield traces[first:at]
            first, held_bytes = at, 0
        held_bytes += size
    yield traces[first:]


class _Reader(DataSourceReader):  # type: ignore[misc]
    def __init__(self, request: dict[str, Any], columns: list[str]) -> None:
        self.request, self.columns = request, columns

    def partitions(self) -> list[Any]:
        return [InputPartition(run) for run in _split(self.request["traces"], self.request["tasks"])]

    def read(self, partition: Any) -> Iterator[Any]:
        query = Query(**self.request["query"])
        if not self.request["lists_skipped"]:
            yield from (batch.select(self.columns) for batch in query.batches(partition.value))
            return
        for _, path in partition.value:
            try:
                query.open_checked(path)
            except Error as failure:
                yield as_text(path), str(failure)


def _register(spark: Any) -> str:
    """Each session has a name of its own for the source, since Spark refuses one that the active session has."""
    name = f"lapse{next(_source_numbers) or ''}"

    class Source(DataSource):  # type: ignore[misc]
        @classmethod
        def name(cls) -> str:
            return name

        def reader(self, schema: Any) -> _Reader:
            return _Reader(json.loads(self.options["request"]), schema.names)

    spark.dataSource.register(Source)
    return name


def _load(spark: Any, request: dict[str, Any], schema: Any) -> Any:
    if spark not in _source_names:
        _source_names[spark] = _register(spark)
    return spark.read.format(_source_names[spark]).schema(schema).option("request", json.dumps(request)).load()


def _can_test(query: Query, condition: Condition) -> bool:
    try:
        replace(query, conditions=(condition,)).schema()
    except Error:
        return False
    return True


def _may_pass(path: str, conditions: Sequence[Condition]) -> bool:
    """To fnmatch, unlike the library, a bracket would start a set."""
    return all(
        any(fnmatch.fnmatchcase(as_text(path), pattern.replace("[", "[[]")) for pattern in condition.patterns or ())
        for condition in conditions
        if condition.column == "trace"
    )


def _load_narrowed(spark: Any, request: dict[str, Any], columns: Sequence[str], conditions: Sequence[Condition]) -> Any:
    whole = Query(**request["query"])
    columns = columns or whole.schema().names[:1]  # Spark 4.0 finds no rows in a batch that has no columns.
    query = replace(
        whole,
        columns=[column for column in columns if column != "trace"],
        conditions=tuple(condition for condition in conditions if _can_test(whole, condition)),
    )
    traces = [(number, path) for number, path in request["traces"] if _may_pass(path, conditions)]
    schema = from_arrow_schema([query.schema().field(column) for column in columns])
    return _load(spark, {**request, "traces": traces, "query": asdict(query)}, schema)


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

    Executors make only the columns and rows that each query needs. The filters are those of `lapse.read`.
    A damaged or vanished trace fails the query, unless `skip_damaged` is set. Small traces share about `tasks` tasks.
    """
    if tasks < 1:
        raise ValueError(f"tasks must be at least 1, not {tasks}")
    query = Query.of(table, columns, skip_damaged, filters)
    request = {"traces": list(enumerate(find(traces))), "query": asdict(query), "tasks": tasks, "lists_skipped": False}
    whole = _load(spark, request, from_arrow_schema(query.schema()))
    frame = with_pushdown(whole, functools.partial(_load_narrowed, spark, request))
    _requests[frame] = request
    return frame


def skipped(frame: Any) -> Any:
    """The traces that a DataFrame from `read` skips, as a DataFrame of `trace` and `error`. It checks them afresh."""
    if frame not in _requests:
        raise Error("lapse.spark.skipped() takes the very DataFrame that lapse.spark.read() returned.")
    return _load(frame.sparkSession, {**_requests[frame], "lists_skipped": True}, "trace string, error string")
