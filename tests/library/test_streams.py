"""<lapse/report_arrow.h>, from C, so that the sanitizers see it."""
import csv
import io
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
import sampled
import samples
import written
from harness import ROOT, lapse
from streaming import client, printed

STEPS = 3000
STEPS_NS = sum(step % 7 for step in range(STEPS))


def steps():
    trace = written.Trace()
    thread = trace.process().thread(block_bytes=1000)
    for step in range(STEPS):
        thread.scope(10 * step, 10 * step + step % 7, "step")
    return trace


def extremes():
    trace = written.Trace()
    thread = trace.process().thread()
    fields = {
        "big": ("u64", 2**64 - 1),
        "least": -(2**63),
        "nan": float("nan"),
        "yes": True,
        "empty": "",
        "half": 0.5,
    }
    thread.mark(1, "x" * 1000, fields=fields, color=0x80FF0000).resource(2, "top", 0x30001, 2**63)
    return trace.save()


TRACES = {
    "shop": lambda: samples.shop().save(),
    "hostile": lambda: samples.hostile().save(),
    "extremes": extremes,
    "sampled": lambda: sampled.game().save(),
    "ragged": lambda: sampled.ragged().save(),
    **{name: lambda name=name: ROOT / f"tests/frozen/traces/{name}.lapse" for name in ("written2", "killed2")},
}


def assert_equal_to_sqlite(trace, batch_rows, *inside):
    streamed = printed(client(trace, "tables", batch_rows, *inside))
    lapse("export", trace, "-o", "trace.sqlite", *(f"--inside={name}" for name in inside))
    with closing(sqlite3.connect("trace.sqlite")) as database:
        assert list(streamed) == [
            name for name, in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
        ]
        for name, (columns, rows) in streamed.items():
            stored = database.execute(f"SELECT * FROM {name}")
            assert columns == [column[0] for column in stored.description]
            stored = stored.fetchall()
            if name == "fields":  # whose values are all text in Arrow
                kinds = {row[:2]: type(row[2]) for row in stored if row[2] is not None}
                rows = [(*row[:2], kinds.get(row[:2], lambda null: null)(row[2]), row[3]) for row in rows]
            assert Counter(rows) == Counter(stored), name
    return streamed


@pytest.mark.parametrize("batch_rows", [1, 3, 1000])
@pytest.mark.parametrize("name", TRACES)
def test_each_table_has_the_rows_and_ids_that_sqlite_has(name, batch_rows):
    assert_equal_to_sqlite(TRACES[name](), batch_rows)


def test_filters_apply_to_every_table():
    streamed = assert_equal_to_sqlite(samples.shop().save(), 2, "query")
    assert [len(streamed[table][1]) for table in ("scopes", "marks", "fields", "summary")] == [4, 0, 4, 2]


def test_column_that_repeats_for_a_long_time_may_then_change():
    trace = steps()
    trace.processes[0].threads[0].scope(10**6, 10**7, "other", file="a.c", line=3, color=0xFF00FF00).begin(
        10**7, "open"
    )
    assert len(assert_equal_to_sqlite(trace.save(), 700)["scopes"][1]) == STEPS + 2


@pytest.mark.parametrize("name", ["shop", "sampled", "killed2"])
def test_each_view_has_the_rows_of_its_csv(name):
    def spelled(text):
        try:
            return float({"true": 1, "false": 0}.get(text, text))
        except ValueError:
            return text

    views = "summary tree counters marks slowest why history locks spans flows stacks functions".split()
    trace = TRACES[name]()
    streamed = printed(client(trace, "views", *views))
    for view in views:
        header, *rows = csv.reader(io.StringIO(lapse("report", trace, "--view", view, "--format", "csv").stdout))
        assert streamed[view][0] == header
        assert [[spelled("" if cell is None else cell) for cell in row] for row in streamed[view][1]] == [
            list(map(spelled, row)) for row in rows
        ]


@pytest.fixture(params=["save", "save_folder"])
def either_form(request):
    """Each stream opens a file for itself, but they take turns with a folder."""
    return getattr(steps(), request.param)()


def test_stream_can_be_released_at_any_point(either_form):
    assert client(either_form, "release_early") == f"{STEPS_NS}\n"


def test_parts_outlive_what_they_came_from(either_form):
    assert client(either_form, "outlive") == "stepstep\n"


def test_streams_can_be_read_at_once(either_form):
    assert client(either_form, "interleave").split() == [str(STEPS_NS)] * 4


def test_stream_reads_the_trace_that_was_opened_and_not_its_replacement():
    assert client(steps().save(), "replace", samples.shop().save("other.lapse")) == f"{STEPS_NS}\n"


def test_damage_ends_the_stream_with_an_error_on_request():
    blocks = steps().blocks()
    blocks[3] = blocks[3][:500] + bytes(8) + blocks[3][508:]
    Path("trace.lapse").write_bytes(b"".join(blocks))
    rows, message = client("trace.lapse", "damaged").split(" ", 1)
    assert 0 < int(rows) < STEPS and message.startswith("trace.lapse is damaged: 1 block(s)")


def test_mistakes_are_refused_at_once():
    messages = client(samples.shop().save(), "mistakes")
    for words in (
        "no table 'scope'",
        "no column 'colour'",
        "twice",
        "below 8388608",
        "newer",
        "no size",
        "no view",
        "rows",
        "no column 'when'",
        "'id' can't be tested with bounds",
        "'line' can't be tested with patterns",
        "conditions needs a table",
    ):
        assert words in messages


def test_page_is_the_one_that_the_command_line_writes():
    trace = samples.shop().save()
    assert client(trace, "page", "q*") == lapse("view", trace, "--name", "q*", "-o", "-").stdout


def test_warnings_are_those_of_the_command_line():
    trace = samples.shop().save()
    said = lapse("report", trace, "--name", "querry").stderr.replace("lapse: ", "").replace("\n       ", "\n")
    assert client(trace, "warnings", "querry") == said and "Did you mean 'query'?" in said
