"""`lapse.read` and `lapse.fleet`, with the real pyarrow, pandas, Polars, DuckDB and IPython."""
import ctypes
import gc
import html
import os
import re
import warnings
from datetime import timedelta
from pathlib import Path

import duckdb
import find_slow
import fleets
import harness
import lapse.fleet
import make_traces
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
import samples
from IPython.core.formatters import DisplayFormatter

pytestmark = pytest.mark.filterwarnings("ignore::lapse.TraceWarning", "error::pytest.PytestUnraisableExceptionWarning")

TABLES = [name.decode() for name in map(lapse._library.library().lapse_report_table_name, range(99)) if name]


@pytest.fixture
def shop():
    return lapse.read(samples.shop().save())


def rows(table):
    return [tuple(row.values()) for row in pyarrow.table(table).to_pylist()]


@pytest.mark.parametrize("name", TABLES)
def test_each_table_goes_into_each_consumer(shop, name):
    table = getattr(shop, name)
    arrow = pyarrow.table(table)
    arrow.validate(full=True)
    assert [(arrow.num_rows,)] == harness.sql("trace.lapse", f"SELECT count(*) FROM {name}") and name in dir(shop)
    pyarrow.parquet.write_table(arrow, "table.parquet")
    assert pyarrow.parquet.read_table("table.parquet") == arrow == pyarrow.table(table.to_pandas())
    assert pandas.DataFrame.from_arrow(table).shape == arrow.shape
    assert polars.DataFrame(table).rows() == duckdb.sql('SELECT * FROM "table"').fetchall() == rows(arrow)


def test_ids_join_tables_that_are_read_apart(shop):
    scopes, fields = shop.scopes, shop.fields  # noqa: F841
    query = "SELECT name, duration_ns FROM scopes JOIN fields ON owner_id = id WHERE key = 'rows' AND value = '7'"
    assert duckdb.sql(query).fetchall() == [("query", 200)]


def test_any_name_is_valid_text():
    table = lapse.read(samples.hostile().save()).scopes.select("name").to_arrow()
    table.validate(full=True)
    assert rows(table) == harness.sql("trace.lapse", "SELECT name FROM scopes")


def test_long_names_make_short_batches():
    name = "x" * 60000
    events = ",".join(f'{{"ph":"i","pid":1,"tid":1,"ts":{at},"name":"{name}"}}' for at in range(500))
    Path("long.json").write_text(f"[{events}]")
    batches = list(pyarrow.RecordBatchReader.from_stream(lapse.read("long.json").marks))
    assert sum(map(len, batches)) == 500 and max(batch.nbytes for batch in batches) < 25 << 20


def test_batches_that_are_kept_stay_as_they_were():
    """The library fills released buffers again, and shares those of columns that don't change."""
    harness.record(harness.program("python_steps"))
    reader = pyarrow.RecordBatchReader.from_stream(lapse.read().scopes)
    kept = [batch for number, batch in enumerate(reader) if number % 2 == 0]
    whole = pyarrow.table(lapse.read().scopes)
    whole.validate(full=True)
    assert len(kept) == 4 and kept == whole.to_batches()[::2]
    columns = ["count(*)", "sum(duration_ns)", "sum(self_ns)"]
    assert duckdb.sql(f"SELECT name, {', '.join(columns)} FROM whole GROUP BY name ORDER BY name").fetchall() == [
        (name, row["count"], row["sum_ns"], row["self_ns"]) for name, row in sorted(harness.rows("trace.lapse").items())
    ]


@pytest.mark.parametrize(
    "keywords,flags",
    [
        ({"name": "query"}, "--name query"),
        ({"name": ["a", "p*"], "exclude_name": "a"}, "--name a --name p* --exclude-name a"),
        ({"domain": "db", "category": "reads"}, "--domain db --category reads"),
        ({"thread": 101, "process": "shop"}, "--thread 101 --process shop"),
        ({"inside": "query", "where": "rows<5"}, "--inside query --where rows<5"),
        ({"rename": "^p.*=>p", "align": "tick", "name": None}, "--rename ^p.*=>p --align tick"),
        ({"from_": 250, "to": timedelta(microseconds=1)}, "--from 250ns --to 1us"),
        ({"last": "2.5us", "longer_than": 200}, "--last 2.5us --longer-than 200ns"),
    ],
)
def test_keywords_are_the_filters(keywords, flags):
    path = samples.shop().save()
    expected = harness.sql(path, "SELECT * FROM scopes", *flags.split())
    assert sorted(rows(lapse.read(path, **keywords).scopes)) == expected != harness.sql(path, "SELECT * FROM scopes")


def test_views_take_their_flags():
    trace = lapse.read(samples.shop().save(), domain="db", subtract_overhead=True)
    [reported] = harness.report("trace.lapse", "--domain", "db", "--subtract-overhead")["scopes"]
    assert rows(trace.view().select("self_ns", "mean_ns")) == [(reported["self_ns"], reported["mean_ns"])]
    assert rows(trace.view(group_by="table", sort="name", top=1).select("group")) == [("orders",)]
    assert rows(trace.view("tree", iterations=4, bottom_up=True).select("name", "count")) == [("query", 0.5)]
    assert polars.DataFrame(trace.view("flows")).shape == duckdb.from_arrow(trace.view("flows")).shape == (0, 9)
    with pytest.raises(lapse.Error, match="--depth does not go with --view marks"):
        trace.view("marks", depth=1)


def test_structs_have_the_sizes_of_the_headers():
    sizes = harness.run(harness.program("python_steps"), "sizes").stdout.split()
    bound = lapse._library
    assert list(map(int, sizes)) == [
        ctypes.sizeof(bound.ReportOptions),
        ctypes.sizeof(bound.TableRequest),
        bound.ARROW_STREAM_BYTES,
        bound.ARROW_SCHEMA_BYTES,
    ]


def test_takes_what_the_report_takes():
    expected = rows(lapse.read(samples.shop().save()).summary.select("name", "count"))
    harness.lapse("export", "-o", "trace.json.gz")
    reading, writing = os.pipe()
    os.write(writing, Path("trace.lapse").read_bytes())
    os.close(writing)
    for path in samples.shop().save_folder("folder"), b"trace.json.gz", f"/dev/fd/{reading}":
        trace = lapse.read(path)
        assert set(rows(trace.summary.select("name", "count"))) >= set(expected) and len(rows(trace.marks)) >= 2
    samples.hostile().save("other.lapse")
    merged = lapse.read("trace.lapse", "other.lapse").summary
    assert rows(merged) == rows(lapse.read(["trace.lapse", "other.lapse"]).summary)
    assert len(rows(merged)) == len(expected) + len(samples.HOSTILE_NAMES)


def test_problems_and_vain_filters_are_warnings():
    with pytest.warns(lapse.TraceWarning, match="trace.lapse: 1 scope") as caught:
        lapse.read(samples.shop().save())
    assert caught[0].filename == __file__
    with pytest.warns(lapse.TraceWarning, match="Did you mean 'query'"):
        lapse.read(name="querry")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert lapse.read(name="query").warnings == []


@pytest.mark.parametrize(
    "attempt,kind,words",
    [
        (lambda: lapse.read("none.lapse"), lapse.Error, "cannot open none.lapse: No such file"),
        (lambda: lapse.read(__file__), lapse.Error, "is not a trace"),
        (lambda: lapse.read([]), lapse.Error, "empty"),
        (lambda: lapse.read(from_="2"), lapse.Error, "'2' is no time"),
        (lambda: lapse.read(from_=5, to=5), lapse.Error, "later than"),
        (lambda: lapse.read(rename="("), lapse.Error, "--rename"),
        (lambda: lapse.read(names="a"), TypeError, "no keyword 'names'"),
        (lambda: lapse.read(last=1.5), TypeError, "whole nanoseconds"),
        (lambda: lapse.read(name=b"a"), TypeError, "takes a text"),
        (lambda: lapse.read(to=2**64), ValueError, "must be from"),
        (lambda: lapse.read(name="a\0"), ValueError, "zero byte"),
        (lambda: lapse.read().scope, AttributeError, "Choose from scopes"),
        (lambda: lapse.read().marks.select("time").to_arrow(), lapse.Error, "no column 'time'"),
        (lambda: lapse.read().page(1000), lapse.Error, "from 1 MiB"),
        (lambda: lapse.fleet.read("*.none", "scopes"), lapse.Error, "no trace matches"),
        (lambda: lapse.fleet.read("*.lapse", "scope"), lapse.Error, "no table 'scope'"),
    ],
)
def test_bad_input_is_explained(shop, attempt, kind, words):
    with pytest.raises(kind, match=words):
        attempt()


def test_streams_outlive_their_trace_and_leave_nothing_open():
    def in_use():
        gc.collect()
        return [link for each in Path("/proc/self/fd").iterdir() if ".lapse" in (link := os.path.realpath(each))]

    before = in_use()
    trace = lapse.read(samples.shop().save())
    unused, reader = trace.scopes.__arrow_c_stream__(), pyarrow.RecordBatchReader.from_stream(trace.marks)
    del trace
    assert in_use() != before and reader.read_all().num_rows == 2
    del unused, reader
    assert in_use() == before


@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_child_of_fork_reads_its_parents_trace():
    trace = lapse.read(harness.record(harness.program("python_steps")))
    expected = rows(trace.view())
    child = os.fork()
    if not child:
        try:
            os._exit(rows(trace.view()) != expected)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_notebook_shows_the_page():
    trace = lapse.read(samples.hostile().save())
    shown, _ = DisplayFormatter().format(trace)
    assert shown["text/plain"] == "lapse.read('trace.lapse')" and len(shown) == 2
    [inside] = re.fullmatch(r'<iframe [^<>]* srcdoc="([^"<>]*)"></iframe>', shown["text/html"]).groups()
    page = harness.lapse("view", "--max-size", "5MiB", "-o", "-").stdout
    assert html.unescape(inside).replace('<base href="about:srcdoc">', "") == page


def test_fleet_has_distinct_ids_that_join():
    steps = len(fleets.ranks(3))
    scopes, marks, spans = (lapse.fleet.read("*.lapse", table) for table in ("scopes", "marks", "spans"))  # noqa: F841
    assert pyarrow.table(scopes).column_names == [*lapse.read("rank-0.lapse").scopes.to_arrow().column_names, "trace"]
    joined = """SELECT count(*), count(DISTINCT scopes.id), count(DISTINCT scopes.thread_id),
                       bool_and(scopes.trace = marks.trace) FROM scopes JOIN marks ON scope_id = scopes.id"""
    assert duckdb.sql(joined).fetchall() == [(steps, steps, 3, True)]
    assert duckdb.sql("SELECT count(DISTINCT span_id), count(parent_span_id) FROM spans").fetchall() == [(3, 0)]
    assert rows(lapse.fleet.read(["rank-1.lapse"], "spans", columns=["trace"])) == [(os.path.abspath("rank-1.lapse"),)]


def test_killed_runs_and_rings_are_not_damage():
    stored = [harness.ROOT / f"tests/frozen/traces/{name}.lapse" for name in ("killed", "killed2", "ring", "ring2")]
    scopes = lapse.fleet.read(stored, "scopes")  # noqa: F841
    found = duckdb.sql("SELECT trace, count(duration_ns) FROM scopes GROUP BY trace ORDER BY trace").fetchall()
    assert found == [(str(path), sum(harness.counts(path).values())) for path in stored]


def test_tables_of_a_growing_folder_stay_as_they_were_when_it_was_read():
    """Nothing but the trace that `read` opened can give that, so the streams take turns with it."""
    folder = samples.shop().save_folder()
    trace = lapse.read(folder)
    expected = rows(trace.scopes)
    samples.hostile().save(folder / "1-1.lapse")
    assert rows(trace.scopes) == expected != rows(lapse.read(folder).scopes)


def test_merged_distributions_give_percentiles_within_one_percent():
    durations = fleets.ranks(6)
    buckets = rows(lapse.fleet.read("*.lapse", "distribution", columns=["duration_ns", "count"]))
    merged = sorted(duration for duration, count, _ in buckets for _ in range(count))
    assert merged == pytest.approx(durations, rel=0.008)


@pytest.mark.parametrize("harm", [fleets.damage, os.remove, lambda path: os.truncate(path, os.path.getsize(path) - 9)])
def test_fleet_fails_with_the_name_of_a_bad_trace_or_skips_it_whole(harm):
    fleets.ranks(3)
    strict, lenient = (lapse.fleet.read("*.lapse", "scopes", skip_damaged=skips) for skips in (False, True))
    harm("rank-1.lapse")
    with pytest.raises(pyarrow.ArrowException, match="rank-1.lapse"):
        pyarrow.table(strict)
    with pytest.warns(lapse.TraceWarning, match="skipped: .*rank-1.lapse"):
        assert pyarrow.table(lenient).num_rows == 50 + 250


def test_example_finds_what_was_planted_among_a_thousand_runs():
    make_traces.main(Path("runs"))
    find_slow.with_duckdb("runs/*.json", Path("found"))
    fleets.check_findings("found", 16)


def test_page_names_every_filter_as_the_command_line_does():
    trace = samples.shop().save()
    expected = harness.lapse("view", trace, "--name", "q*", "--no-samples", "-o", "-").stdout
    assert lapse.read(trace, name="q*", no_samples=True).page() == expected
