"""Spans, events and layers."""
import re

from harness import BUILD, counts, fields, lapse, marks, paths, problems, program, record, report, run, sql, unsanitized
from nvtx_guests import forwarded

SPANS = program("span_spans")


def test_each_turn_nests_and_every_field_is_recorded():
    trace = record(SPANS, "basics")
    assert (paths(trace), problems(trace)) == ({"query": 2, "query;fetch": 1, "query;query": 1}, {})
    assert fields(trace, "spans", "query") == [
        ("color", "Tomato", "string"),
        ("category", "reads", "string"),
        ("payload", 2.5, "f64"),
        ("text", "before", "string"),
        ("done", 1, "bool"),
    ]
    assert fields(trace, "scopes", "fetch") == [("table", "users", "string"), ("rows", 3, "i32")]
    assert fields(trace, "marks", "retry") == [("attempt", 2, "u32"), ("message", "timed out", "string")]
    assert (
        sql(
            trace,
            """SELECT child.name, parent.name AS above, child.color FROM spans AS child
                         LEFT JOIN spans AS parent ON child.parent_span_id = parent.span_id ORDER BY 1""",
        )
        == [("fetch", "query", None), ("orphan", None, None), ("query", None, "#ff6347")]
    )


def test_tool_gets_every_entry_even_a_repeated_one():
    style = "start db/query category=1 color=ffff6347"
    assert forwarded(SPANS, "basics") == [
        "domain db",
        "category db/reads=1",
        f"{style} i32=1",
        "mark db/timed out",
        "start db/fetch",
        "end db/fetch",
        "end db/query",
        f"{style} f64=2.5",
        f"{style} f64=2.5",
        "domain net",
        "end db/query",
        "end db/query",
    ]


def test_colors_and_payloads():
    assert forwarded(SPANS, "styles", env={"LAPSE_OUTPUT": "trace.lapse"})[1:] == [
        f"mark t/{rest}"
        for rest in (
            "name color=ff663399",
            "unknown name",
            "signed color=ff203040",
            "unsigned color=10203040",
            "no alpha color=ff203040",
            "long color=10203040",
            "too wide",
            "bool i32=1",
            "float f32=0.5",
        )
    ]
    assert [color for color, in sql("trace.lapse", "SELECT color FROM marks")] == [
        "#663399",
        None,
        "#203040",
        "#20304010",
        "#203040",
        "#20304010",
        None,
        None,
        None,
    ]


def test_one_span_on_several_threads_at_once():
    lines = forwarded(SPANS, "on_many_threads", env={"LAPSE_OUTPUT": "trace.lapse"})
    assert lines.count("start pool/shared") == 60000 and sum(line.startswith("end") for line in lines) == 120000
    assert (paths("trace.lapse"), problems("trace.lapse")) == ({"shared": 60000, "shared;child": 60000}, {})
    [shared] = report("trace.lapse", "--view", "spans", "--name", "shared")["spans"]
    assert shared["turns"] == 60000 and 0 < shared["busy_ns"] <= shared["lifetime_ns"]


def test_mistakes_are_counted_and_harmless():
    trace = record(SPANS, "mistakes")
    assert (counts(trace), problems(trace)) == ({"t/first": 1, "t/second": 1, "t/after": 1}, {"misused_spans": 4})


def test_filter_decides_before_any_field_is_evaluated():
    assert run(SPANS, "levels").stdout == "0 NULL\n"
    assert lapse("record", SPANS, "levels").stdout == "4 span\n"
    assert lapse("record", SPANS, "levels", env={"LAPSE_FILTER": "db=debug,warn"}).stdout == "2 NULL\n"
    assert marks("trace.lapse") == {"db.pool/debug": 1, "net/warn": 1}
    assert "LAPSE_FILTER" in lapse("record", SPANS, "levels", env={"LAPSE_FILTER": "db=loud"}).stderr


def test_layer_has_its_own_storage_and_may_emit_events():
    lines = lapse("record", SPANS, "layer").stdout.splitlines()
    assert lines == [
        "new query fields=4 calls=1 parent=0",
        "enter query fields=0 calls=2 parent=0",
        "event retry fields=2 calls=0 parent=2",
        "new fetch fields=2 calls=1 parent=2",
        *(f"{what} fetch fields=0 calls={calls} parent=0" for calls, what in enumerate(("enter", "exit", "close"), 2)),
        "exit query fields=0 calls=3 parent=0",
        "record query fields=2 calls=4 parent=0",
        *(
            f"{what} query fields=0 calls={calls} parent=0"
            for calls, what in enumerate(("enter", "enter", "exit", "exit", "close"), 5)
        ),
    ]
    assert marks("trace.lapse")["db/from the layer"] == len(lines)


def test_scoped_span_takes_no_stale_time():
    trace = record(SPANS, "scoped")
    query = """SELECT life.start_ns <= turn.start_ns AND turn.end_ns <= life.end_ns, life.duration_ns > 990000,
                      life.start_ns - (SELECT max(time_ns) FROM marks WHERE time_ns <= life.start_ns) > 990000
               FROM spans AS life JOIN scopes AS turn USING (span_id) WHERE life.name = 'outer'"""
    assert sql(trace, query) == [(1, 1, 1)] * 2
    assert (paths(trace), problems(trace)) == ({"outer": 2, "outer;inner": 2}, {})


def test_log_is_readable():
    assert re.search(
        r'INFO \d+ query\{.*text="?before"?.*\}: db: retry.* attempt=2',
        run(SPANS, "basics", env={"LAPSE_LOG": "info"}).stderr,
    )


@unsanitized
def test_memory_follows_the_live_spans():
    few_kib, many_kib = (
        int(run(SPANS, "churn", count, env={"LAPSE_OUTPUT": f"{count}.lapse"}).stdout) for count in (20000, 1000000)
    )
    assert many_kib < few_kib + 1024 and counts("1000000.lapse") == {"t/brief": 1000000}


def test_requests_of_the_server_example_move_between_threads():
    trace = record(BUILD / "examples/server", 200)
    assert problems(trace) == {}
    assert sql(
        trace, "SELECT DISTINCT count(*), count(DISTINCT thread_id) FROM scopes WHERE name = 'request' GROUP BY span_id"
    ) == [(3, 3)]
    assert counts(trace) == {"server/request": 600, "work/parse": 200, "work/sort": 200, "work/reply": 200}
