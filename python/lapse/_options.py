"""Turns keywords, which are named after the flags of `lapse report`, into the library's structs."""
import ctypes
import operator
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple, Union

from ._library import ReportOptions, TableCondition, TableRequest, check, encode, library, text_list

# A pattern, a number, a time, a switch, or several patterns. None leaves the option out.
Option = Union[str, int, float, bool, timedelta, Iterable[Union[str, int]], None]

_LISTS = {
    "name": "names",
    "exclude_name": "exclude_names",
    "domain": "domains",
    "category": "categories",
    "thread": "threads",
    "process": "processes",
    "inside": "inside",
    "where": "where",
    "rename": "renames",
    "counter": "counters",
}
_TEXTS = ("align", "view", "sort", "by", "group_by", "histogram")
_TIMES = {"from_": "from_ns", "to": "to_ns", "last": "last_ns", "longer_than": "longer_than_ns"}
_COUNTS = ("top", "iterations", "depth")
_SWITCHES = {"fold_recursion": 1, "bottom_up": 2, "subtract_overhead": 4, "ranges": 16, "no_samples": 32}

FILTERS = (*(key for key in _LISTS if key != "counter"), *_TIMES, "align", "subtract_overhead", "no_samples")
VIEW_OPTIONS = tuple(key for key in (*_TEXTS, *_COUNTS, "min_percent", *_LISTS, *_SWITCHES) if key not in FILTERS)


def _whole_number(key: str, value: Any, least: int, bits: int) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{key} takes a whole number, not {value!r}")
    if not least <= value < 1 << bits:
        raise ValueError(f"{key} must be from {least} to {(1 << bits) - 1}, not {value}")
    return operator.index(value)


def _time_ns(key: str, value: Option) -> int:
    if isinstance(value, str):
        parsed = ctypes.c_int64()
        check(library().lapse_report_parse_time(encode(value), parsed))
        value = parsed.value
    elif isinstance(value, timedelta):
        value = value // timedelta(microseconds=1) * 1000
    elif isinstance(value, float):
        raise TypeError(f"{key} takes a text such as '1.5s', a timedelta or whole nanoseconds, not {value!r}")
    # To the library, 0 would mean no limit.
    return _whole_number(key, value, 1 if key in ("to", "last") else 0, 63)


def _patterns(key: str, value: Option) -> list[str]:
    items: list[Any] = list(value) if isinstance(value, Iterable) and not isinstance(value, (str, bytes)) else [value]
    if not all(isinstance(item, str) or hasattr(item, "__index__") for item in items):
        raise TypeError(f"{key} takes a text or a list of texts, not {value!r}")
    return list(map(str, items))


def _plain(key: str, value: Any) -> Any:
    if key in _LISTS:
        return _patterns(key, value)
    if key in _TIMES:
        return _time_ns(key, value)
    if key in _COUNTS:
        return _whole_number(key, value, 1, 31)
    if key in _TEXTS and not isinstance(value, str):
        raise TypeError(f"{key} takes a text, not {value!r}")
    return value if key in _TEXTS else bool(value) if key in _SWITCHES else float(value)


def plain_options(options: Mapping[str, Option], known: Sequence[str]) -> dict[str, Any]:
    """Checks keywords, and gives them as JSON could hold them."""
    for key in options:
        if key not in known:
            raise TypeError(f"there is no keyword {key!r}. Choose from {', '.join(known)}")
    plain = {key: _plain(key, value) for key, value in options.items() if value is not None}
    check(library().lapse_report_check(report_options(plain)))
    return plain


def report_options(plain: Mapping[str, Any]) -> ReportOptions:
    options = ReportOptions(size=ctypes.sizeof(ReportOptions))
    for key, value in plain.items():
        if key in _LISTS:
            setattr(options, _LISTS[key], text_list(value))
        elif key in _SWITCHES:
            options.flags |= _SWITCHES[key] * value
        else:
            setattr(options, _TIMES.get(key, key), encode(value) if key in _TEXTS else value)
    return options


class Condition(NamedTuple):
    """A `struct lapse_report_condition`."""

    column: str
    patterns: tuple[str, ...] | None = None
    least: int = -(1 << 63)
    most: int = (1 << 63) - 1


def table_request(
    name: str | None,
    columns: Sequence[str] | None,
    conditions: Sequence[Condition] = (),
    trace_number: int = 0,
    flags: int = 0,
) -> TableRequest:
    tests = [
        TableCondition(encode(column), None if patterns is None else text_list(patterns), least, most)
        for column, patterns, least, most in conditions
    ]
    return TableRequest(
        size=ctypes.sizeof(TableRequest),
        name=None if name is None else encode(name),
        columns=None if columns is None else text_list(columns),
        trace_number=trace_number,
        flags=flags,
        conditions=(TableCondition * (len(tests) + 1))(*tests) if tests else None,
    )
