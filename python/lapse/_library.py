"""Finds liblapse-report, and declares what <lapse/report.h> and <lapse/report_arrow.h> declare."""
import ctypes
import functools
import itertools
import os
import shutil
from collections.abc import Iterator, Sequence
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

SONAME = "liblapse-report.so.1"
ARROW_STREAM_BYTES = 5 * ctypes.sizeof(c_void_p)
ARROW_SCHEMA_BYTES = 72
REFUSE_DAMAGE = 1


class Error(Exception):
    """A trace can't be read, an option makes no sense, or the library can't be found."""

    __module__ = "lapse"


TextList = POINTER(c_char_p)
WarningVisitor = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p)


class ReportOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_uint64),
        *((name, c_char_p) for name in ("view", "format", "sort", "by", "group_by", "histogram")),
        *(
            (name, TextList)
            for name in ("counters", "names", "domains", "categories", "threads", "processes", "inside")
        ),
        ("from_ns", c_int64),
        ("to_ns", c_int64),
        ("top", c_uint64),
        ("iterations", c_uint64),
        ("min_percent", c_double),
        ("depth", c_uint32),
        ("width", c_uint32),
        ("flags", c_uint64),
        *((name, TextList) for name in ("exclude_names", "where", "renames")),
        ("align", c_char_p),
        ("longer_than_ns", c_int64),
        ("last_ns", c_int64),
    ]


class TableCondition(ctypes.Structure):
    _fields_ = [("column", c_char_p), ("patterns", TextList), ("least", c_int64), ("most", c_int64)]


class TableRequest(ctypes.Structure):
    _fields_ = [
        ("size", c_uint64),
        ("name", c_char_p),
        ("columns", TextList),
        ("batch_rows", c_uint64),
        ("trace_number", c_uint32),
        ("flags", c_uint32),
        ("conditions", POINTER(TableCondition)),
    ]


# The result and the parameters of each lapse_report_NAME().
_PROTOTYPES: dict[str, list[Any]] = {
    "open": [c_int, POINTER(c_void_p), TextList, c_size_t],
    "close": [None, c_void_p],
    "error": [c_char_p],
    "check": [c_int, POINTER(ReportOptions)],
    "parse_time": [c_int, c_char_p, POINTER(c_int64)],
    "visit_warnings": [c_int, c_void_p, POINTER(ReportOptions), WarningVisitor, c_void_p],
    "write_page": [c_int, c_void_p, POINTER(ReportOptions), c_size_t, c_void_p],
    "table_name": [c_char_p, c_size_t],
    "table_schema": [c_int, POINTER(TableRequest), c_void_p],
    "stream": [c_int, c_void_p, POINTER(ReportOptions), POINTER(TableRequest), c_void_p],
    "destroy_capsule": [None, c_void_p],
}


def _places() -> Iterator[str]:
    if chosen := os.environ.get("LAPSE_REPORT_LIBRARY"):
        yield chosen
        return
    folder = Path(__file__).resolve().parent
    prefixes = [folder.parents[3]] if folder.match("lib/lapse/python/lapse") else []
    if program := shutil.which("lapse"):
        prefixes.append(Path(program).resolve().parent.parent)
    for prefix, pattern in itertools.product(prefixes, ("lib", "lib64", "lib/*-linux-*")):
        yield from map(str, prefix.glob(f"{pattern}/{SONAME}"))
    yield SONAME


def _load(place: str) -> ctypes.CDLL:
    loaded = ctypes.CDLL(place)
    for name, (result, *parameters) in _PROTOTYPES.items():
        function = getattr(loaded, f"lapse_report_{name}")
        function.restype, function.argtypes = result, parameters
    return loaded


@functools.cache
def library() -> ctypes.CDLL:
    failures = []
    for place in _places():
        try:
            return _load(place)
        except OSError as failure:
            failures.append(str(failure))
        except AttributeError:
            failures.append(f"{place} is older than this package")
    raise Error(
        f"cannot load Lapse's library, {SONAME}: {'; '.join(failures)}.\n"
        "This package only binds it. Install Lapse, and put its `lapse` program on PATH, "
        "or set LAPSE_REPORT_LIBRARY to the library's path."
    )


@functools.cache
def libc() -> ctypes.CDLL:
    loaded = ctypes.CDLL(None)
    loaded.calloc.restype, loaded.calloc.argtypes = c_void_p, [c_size_t, c_size_t]
    loaded.open_memstream.restype = c_void_p
    loaded.fclose.argtypes = loaded.free.argtypes = [c_void_p]
    return loaded


def check(result: int) -> None:
    """Raises the library's message for a call that failed."""
    if result < 0:
        raise Error(library().lapse_report_error().decode())


def encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a zero byte")
    return os.fsencode(text)


def text_list(texts: Sequence[str]) -> "ctypes.Array[c_char_p]":
    return (c_char_p * (len(texts) + 1))(*map(encode, texts))


_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
# A capsule keeps the address of its name, and may outlive this module.
_STREAM_NAME, _SCHEMA_NAME = (
    ctypes.CFUNCTYPE(c_void_p, c_char_p)(("strdup", libc()))(name) for name in (b"arrow_array_stream", b"arrow_schema")
)


def stream_capsule() -> tuple[object, int]:
    """A capsule that owns an empty ArrowArrayStream, and that stream's address."""
    address = libc().calloc(1, ARROW_STREAM_BYTES)
    if not address:
        raise MemoryError
    destructor = ctypes.cast(library().lapse_report_destroy_capsule, c_void_p)
    return _new_capsule(address, c_char_p(_STREAM_NAME), destructor), address


class Schema:
    """A table's ArrowSchema, for one consumer, which must take it at once."""

    def __init__(self, request: TableRequest) -> None:
        self._struct = (c_uint64 * (ARROW_SCHEMA_BYTES // 8))()
        check(library().lapse_report_table_schema(request, self._struct))

    def __arrow_c_schema__(self) -> object:
        return _new_capsule(self._struct, c_char_p(_SCHEMA_NAME), None)
