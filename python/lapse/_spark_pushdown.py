"""Learns from Spark's planner which columns and rows each scan needs.

Spark 4.1 tells a Python data source nothing of columns. It can pass on filters, but keeps one reader for all the scans
of a DataFrame, so one query's filters would drop rows from the next, and from the other side of a union. So the planner
is given a table that answers its Java interfaces, through Py4J, and that loads the source afresh for each kind of scan.
Spark still applies every filter itself, so a condition here need only keep all the rows that its filter does.

Py4J may free a Java object before Java has received it, so these classes keep each one that they return.
"""
import functools
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from pyspark.java_gateway import ensure_callback_server_started  # type: ignore[import]

from ._options import Condition

# Gives a DataFrame of the Python data source that has at least these columns and the rows that pass these conditions.
Loader = Callable[[tuple[str, ...], tuple[Condition, ...]], Any]

_KEPT_LOADS = 16
_CONNECTOR = "org.apache.spark.sql.connector"
# A `*` or `?` in the value only widens these.
_PATTERNS = {"EqualTo": "{}", "StringStartsWith": "{}*", "StringEndsWith": "*{}", "StringContains": "*{}*"}
# A strict bound is taken as an inclusive one.
_LOWER_BOUNDS = {"EqualTo", "GreaterThan", "GreaterThanOrEqual"}
_UPPER_BOUNDS = {"EqualTo", "LessThan", "LessThanOrEqual"}
_COMPARISONS = {*_PATTERNS, *_LOWER_BOUNDS, *_UPPER_BOUNDS}


def _comparison(kind: str, column: str, value: object) -> Condition | None:
    # Spark compares bytes, and those that are not UTF-8 arrive here as U+FFFD.
    if isinstance(value, str) and kind in _PATTERNS and "\0" not in value and "\ufffd" not in value:
        return Condition(column, (_PATTERNS[kind].format(value),))
    if isinstance(value, int):
        condition = Condition(column, least=value) if kind in _LOWER_BOUNDS else Condition(column)
        return condition._replace(most=value) if kind in _UPPER_BOUNDS else condition
    return None


def _alternatives(spark_filter: Any) -> Iterator[Condition | None]:
    """A row passes an org.apache.spark.sql.sources.Filter only if it passes one of these. None lets any row pass."""
    pending = [spark_filter]
    while pending:
        part = pending.pop()
        kind = part.getClass().getSimpleName()
        if kind == "Or":
            pending += part.left(), part.right()
        elif kind == "In":
            column = part.attribute()
            yield from (_comparison("EqualTo", column, value) for value in part.values())
        else:
            yield _comparison(kind, part.attribute(), part.value()) if kind in _COMPARISONS else None


def _condition(spark_filter: Any) -> Condition | None:
    choices = list(_alternatives(spark_filter))
    known = [choice for choice in choices if choice]
    if len(known) < len(choices) or len({choice.column for choice in known}) != 1:
        return None
    patterns = tuple(pattern for choice in known for pattern in choice.patterns or ())
    least, most = min(choice.least for choice in known), max(choice.most for choice in known)
    return Condition(known[0].column, patterns or None, least, most)


def _relation(frame: Any) -> Any:
    return frame._jdf.queryExecution().analyzed()


class _JavaObject:
    """What Java may ask of any object. Each is equal only to itself."""

    def __init__(self) -> None:
        self._identity = f"lapse-{uuid.uuid4()}"

    def toString(self) -> str:
        return self._identity

    def hashCode(self) -> int:
        return hash(self._identity) % (1 << 31)

    def equals(self, other: Any) -> bool:
        return other is not None and other.toString() == self._identity


class _ScanBuilder(_JavaObject):
    class Java:
        implements = [f"{_CONNECTOR}.read.SupportsPushDown{what}" for what in ("Filters", "RequiredColumns")]

    def __init__(self, table: "_Table") -> None:
        super().__init__()
        self._table = table
        self._columns = tuple(table.frame.columns)
        self._conditions: tuple[Condition, ...] = ()
        gateway = table.frame.sparkSession.sparkContext._gateway
        self._no_filters = gateway.new_array(gateway.jvm.org.apache.spark.sql.sources.Filter, 0)

    def pushFilters(self, filters: Any) -> Any:
        self._filters = filters
        self._conditions = tuple(filter(None, map(_condition, filters)))
        return filters

    def pushedFilters(self) -> Any:
        return self._no_filters

    def pruneColumns(self, schema: Any) -> None:
        self._columns = tuple(schema.fieldNames())

    def build(self) -> Any:
        relation = _relation(self._table.load(self._columns, self._conditions))
        self._scan = relation.table().newScanBuilder(relation.options()).build()
        return self._scan


class _Table(_JavaObject):
    """Stands for the table of `frame`, which has all the columns and rows."""

    class Java:
        implements = [f"{_CONNECTOR}.catalog.SupportsRead"]

    def __init__(self, frame: Any, load: Loader) -> None:
        super().__init__()
        self.frame = frame
        # Loading starts a Python process, and Spark may plan one query several times.
        self.load = functools.lru_cache(_KEPT_LOADS)(load)
        self._whole = _relation(frame).table()
        self._results: dict[str, Any] = {}

    def newScanBuilder(self, options: Any) -> _ScanBuilder:
        return _ScanBuilder(self)

    def __getattr__(self, method: str) -> Any:
        """The other methods, which take nothing and whose results never change."""
        if method.startswith("_"):
            raise AttributeError(method)
        if method not in self._results:
            self._results.setdefault(method, getattr(self._whole, method)())
        return lambda: self._results[method]


def with_pushdown(frame: Any, load: Loader) -> Any:
    """A DataFrame like `frame`, whose scans read what `load` gives. Spark Connect's planner is out of reach."""
    if not hasattr(frame, "_jdf"):
        return frame
    spark = frame.sparkSession
    ensure_callback_server_started(spark.sparkContext._gateway)
    sql, none = spark._jvm.org.apache.spark.sql, spark._jvm.scala.Option.empty()
    relation = sql.execution.datasources.v2.DataSourceV2Relation.create(_Table(frame, load), none, none)
    return type(frame)(sql.classic.Dataset.ofRows(spark._jsparkSession, relation), spark)
