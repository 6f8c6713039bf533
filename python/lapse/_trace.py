"""An open trace, and its tables."""
import ctypes
import html
import itertools
import os
import warnings
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Union

from ._library import Error, WarningVisitor, check, libc, library, stream_capsule, text_list
from ._options import FILTERS, VIEW_OPTIONS, Condition, Option, plain_options, report_options, table_request

PathLike = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]

# A notebook stores what it displays.
NOTEBOOK_PAGE_BYTES = 5 << 20


class TraceWarning(UserWarning):
    """A problem of a trace, such as lost events, or a filter that matched nothing."""


class Report:
    """Owns a `struct lapse_report`. A stream has a reference of its own.

    A report's threads don't exist in a child of fork(). So a child never uses or closes it, but opens its own."""

    def __init__(self, paths: list[str]) -> None:
        self._open(paths)
        self._paths = [os.path.abspath(path) for path in paths]

    def _open(self, paths: list[str]) -> None:
        handle = ctypes.c_void_p()
        check(library().lapse_report_open(handle, text_list(paths), len(paths)))
        self._handle, self._owner = handle, os.getpid()
        weakref.finalize(self, _close, handle, self._owner)

    @property
    def handle(self) -> ctypes.c_void_p:
        if os.getpid() != self._owner:
            self._open(self._paths)
        return self._handle


def _close(handle: ctypes.c_void_p, owner: int) -> None:
    if os.getpid() == owner:
        library().lapse_report_close(handle)


@dataclass(frozen=True, eq=False)
class Table:
    """A table or a view, which any consumer of Arrow streams can read, any number of times.

    For example: `pyarrow.table(it)`, `polars.DataFrame(it)`, or `duckdb.sql("SELECT * FROM it")`."""

    _report: Report = field(repr=False)
    name: str | None  # None for a view
    options: dict[str, Any]
    _columns: tuple[str, ...] | None = field(default=None, repr=False)
    _conditions: tuple[Condition, ...] = field(default=(), repr=False)
    _trace_number: int = field(default=0, repr=False)
    _flags: int = field(default=0, repr=False)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        request = table_request(self.name, self._columns, self._conditions, self._trace_number, self._flags)
        capsule, address = stream_capsule()
        check(library().lapse_report_stream(self._report.handle, report_options(self.options), request, address))
        return capsule

    def select(self, *columns: str) -> "Table":
        """The same rows with only these columns, which is faster and takes less memory."""
        return replace(self, _columns=columns)

    def to_arrow(self) -> Any:
        """All the rows, as a `pyarrow.Table`."""
        import pyarrow  # type: ignore[import]

        return pyarrow.table(self)

    def to_pandas(self) -> Any:
        """All the rows, as a `pandas.DataFrame`. Its columns are Arrow's, so integers stay exact beside nulls."""
        import pandas  # type: ignore[import]

        return self.to_arrow().to_pandas(types_mapper=pandas.ArrowDtype)


def table_names() -> list[str]:
    return [
        name.decode() for name in itertools.takewhile(bool, map(library().lapse_report_table_name, itertools.count()))
    ]


class Trace:
    """What `read` returns. Each table of docs/sql.md is an attribute, such as `scopes`."""

    def __init__(self, paths: list[str], filters: dict[str, Any]) -> None:
        self.paths = paths
        self.filters = filters
        self.warnings: list[str] = []
        self._report = Report(paths)

        def keep(_: int, warning: bytes) -> int:
            self.warnings.append(warning.decode())
            return 0

        options = report_options(filters)
        check(library().lapse_report_visit_warnings(self._report.handle, options, WarningVisitor(keep), None))

    def __getattr__(self, name: str) -> Table:
        if name not in table_names():
            raise AttributeError(f"a trace has no table {name!r}. Choose from {', '.join(table_names())}")
        return Table(self._report, name, self.filters)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *table_names()]

    def __repr__(self) -> str:
        arguments = [*map(repr, self.paths), *(f"{key}={value!r}" for key, value in self.filters.items())]
        return f"lapse.read({', '.join(arguments)})"

    def view(self, view: str = "summary", **options: Option) -> Table:
        """A view of `lapse report`, with the columns of its CSV. The keywords are its flags, such as `by="rank"`."""
        chosen = plain_options({"view": view, **options}, VIEW_OPTIONS)
        return Table(self._report, None, {**self.filters, **chosen})

    def page(self, most_bytes: int = 30 << 20) -> str:
        """The HTML of `lapse view`."""
        text, size = ctypes.c_void_p(), ctypes.c_size_t()
        options = report_options(self.filters)
        out = libc().open_memstream(ctypes.byref(text), ctypes.byref(size))
        if not out:
            raise MemoryError
        try:
            check(library().lapse_report_write_page(self._report.handle, options, most_bytes, out))
            return ctypes.string_at(text, size.value).decode()
        finally:
            libc().fclose(out)
            libc().free(text)

    def _repr_html_(self) -> str:
        # The page keeps its state in its address, which would otherwise be taken relative to the notebook's.
        page = html.escape(self.page(NOTEBOOK_PAGE_BYTES).replace("<meta", '<base href="about:srcdoc"><meta', 1))
        # The sandbox keeps the page and the notebook out of each other's reach.
        style = "width: 100%; height: 720px; border: 0"
        return (
            f'<iframe title="Lapse" sandbox="allow-scripts allow-downloads" style="{style}" srcdoc="{page}"></iframe>'
        )


def path_list(paths: PathLike | Iterable[PathLike]) -> list[str]:
    return [os.fsdecode(path) for path in ([paths] if isinstance(paths, (str, bytes, os.PathLike)) else paths)]


def read(*paths: PathLike | Iterable[PathLike], **filters: Option) -> Trace:
    """Opens what `lapse report` takes: one trace, or several as one. The default is trace.lapse.

    The keywords are the filters: name, exclude_name, domain, category, thread, process, inside, where and rename take a
    text or a list. from_, to, last and longer_than take a text such as "1.5s", a timedelta or whole nanoseconds. align
    takes a mark's name, and subtract_overhead and no_samples are switches.

    It reads the trace through once, to raise `Error` or give each `TraceWarning` here."""
    listed = [path for each in paths for path in path_list(each)] if paths else ["trace.lapse"]
    if not listed:
        raise Error("the list of traces is empty.")
    trace = Trace(listed, plain_options(filters, FILTERS))
    for message in trace.warnings:
        warnings.warn(message, TraceWarning, stacklevel=2)
    return trace
