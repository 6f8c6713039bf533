"""One table of many traces, which are read one after another, with a `trace` column. It needs pyarrow.

`lapse.read` merges its inputs onto one clock and holds them all open. This keeps them apart, and opens one at a time.
"""
import glob
import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow  # type: ignore[import]

from ._library import REFUSE_DAMAGE, Error, Schema
from ._options import FILTERS, Condition, Option, plain_options, table_request
from ._trace import PathLike, Report, Table, TraceWarning, path_list

__all__ = ["FleetTable", "read"]


def find(traces: PathLike | Iterable[PathLike]) -> list[str]:
    """The absolute paths that a glob matches, sorted; or those of a list, in its order."""
    paths = path_list(traces)
    if isinstance(traces, (str, bytes, os.PathLike)) and not os.path.lexists(paths[0]):
        paths = sorted(glob.glob(paths[0], recursive=True))
    if not paths:
        raise Error(f"no trace matches {traces!r}.")
    return [os.path.abspath(path) for path in paths]


def as_text(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


@dataclass(frozen=True)
class Query:
    """What to read of each trace."""

    table: str
    columns: list[str] | None
    filters: dict[str, Any]
    skip_damaged: bool
    conditions: tuple[Condition, ...] = ()

    @classmethod
    def of(cls, table: str, columns: Iterable[str] | None, skip_damaged: bool, filters: dict[str, Option]) -> "Query":
        listed = [columns] if isinstance(columns, str) else columns
        own = None if listed is None else [column for column in listed if column != "trace"]
        query = cls(table, own, plain_options(filters, FILTERS), skip_damaged)
        query.schema()  # A wrong name fails now.
        return query

    def schema(self) -> Any:
        own = pyarrow.schema(Schema(table_request(self.table, self.columns, self.conditions)))
        return own.append(pyarrow.field("trace", pyarrow.string()))

    def _stream(self, report: Report, path: str, number: int) -> Iterator[Any]:
        columns = None if self.columns is None else tuple(self.columns)
        table = Table(report, self.table, self.filters, columns, self.conditions, number, REFUSE_DAMAGE)
        try:
            with pyarrow.RecordBatchReader.from_stream(table) as reader:
                yield from reader
        except OSError as failure:
            raise Error(str(failure) if path in str(failure) else f"{as_text(path)}: {failure}") from None

    def open_checked(self, path: str) -> Report:
        """Raises `Error` unless the trace can be read to its end, and is not damaged."""
        report = Report([path])
        list(Query("problems", None, self.filters, False)._stream(report, path, 0))
        return report

    def batches(self, numbered_paths: Iterable[tuple[int, str]]) -> Iterator[Any]:
        for number, path in numbered_paths:
            try:
                # Rows can't be taken back, so a trace that may be skipped is checked first.
                report = self.open_checked(path) if self.skip_damaged else Report([path])
            except Error as failure:
                if not self.skip_damaged:
                    raise
                warnings.warn(f"a trace was skipped: {failure}", TraceWarning)
                continue
            names = pyarrow.array([], pyarrow.string())
            for batch in self._stream(report, path, number):
                if len(names) < batch.num_rows:
                    names = pyarrow.repeat(as_text(path), batch.num_rows)
                yield batch.append_column("trace", names[: batch.num_rows])


@dataclass(frozen=True, eq=False)
class FleetTable:
    """Like `lapse.Table`, any consumer of Arrow streams can read it, any number of times."""

    paths: list[str]
    query: Query

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        batches = self.query.batches(enumerate(self.paths))
        return pyarrow.RecordBatchReader.from_batches(self.query.schema(), batches).__arrow_c_stream__()


def read(
    traces: PathLike | Iterable[PathLike],
    table: str,
    *,
    columns: Iterable[str] | None = None,
    skip_damaged: bool = False,
    **filters: Option,
) -> FleetTable:
    """A table of docs/sql.md, over the traces of a glob or a list. The filters are those of `lapse.read`.

    A damaged or vanished trace is an error, or with `skip_damaged` a warning."""
    return FleetTable(find(traces), Query.of(table, columns, skip_damaged, filters))
