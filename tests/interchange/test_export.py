"""Each export, against the tool that is meant to read it."""
import csv
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import samples
import written
from building import need
from harness import (
    LAPSE,
    counters,
    counts,
    fields,
    lapse,
    marks,
    perfetto,
    problems,
    program,
    record,
    report,
    rows,
    run,
    sql,
    unsanitized,
)

PERFETTO_FORMATS = ["trace.json", "trace.pftrace"]
ERRORS = "SELECT name FROM stats WHERE value > 0 AND severity IN ('error', 'data_loss')"


def export(trace, path, *flags):
    lapse("export", trace, "-o", path, *flags)
    if path.endswith(".json"):
        json.loads(Path(path).read_text(encoding="utf-8"), parse_constant=pytest.fail)
    return Path(path)


@unsanitized
@pytest.mark.parametrize("path", PERFETTO_FORMATS)
def test_perfetto_loads_a_recording_with_the_same_counts_and_depths(path):
    export(record(program("record_events"), "threads", 3000, 2), path)
    assert perfetto(path, "SELECT name, depth, count(*) FROM slice GROUP BY 1, 2 ORDER BY 1") == [
        ["all", "0", "1"],
        ["even", "1", "3000"],
        ["mark", "2", "6000"],
        ["odd", "1", "3000"],
        ["outer", "0", "6000"],
    ]
    own = "counter JOIN track ON track.id = track_id WHERE name != 'thread_time'"
    assert perfetto(path, f"SELECT count(*), max(value), ({ERRORS}) IS NULL FROM {own}") == [["6000", "6000", "1"]]
    [[cpu_ns]] = perfetto(path, "SELECT sum(thread_dur) FROM slice WHERE name = 'outer'")
    assert int(cpu_ns) == pytest.approx(report("trace.lapse", "--name", "outer")["scopes"][0]["cpu_ns"], abs=6000)


@unsanitized
@pytest.mark.parametrize("path", PERFETTO_FORMATS)
def test_perfetto_loads_every_kind_of_event(path):
    export(samples.shop().save(), path)
    assert [
        " ".join(row) for row in perfetto(path, "SELECT name, ts, dur, depth FROM slice ORDER BY ts, dur DESC")
    ] == [
        "frame 0 2000 0",
        "query 100 900 1",
        "parse 200 100 2",
        "parse 300 50 2",
        "query 1000 200 1",
        "tick 1300 0 1",
        "request 1400 1000 0",
        "job 2000 1000 0",
        "job 2100 100 0",
        "job 2500 300 0",
        "cart 3000 100 0",
        "cart 3100 400 0",
        "cart 3200 50 0",
        "a 4000 200 0",
        "stuck 4000 -1 0",
        "b 4100 200 0",
        "cart mutex 4400 0 0",
        "copy 4500 200 0",
        "tick 6000 0 1",
    ]
    found = {
        text
        for [text] in perfetto(
            path,
            f"""
        SELECT slice.name || ' ' || substr(key, instr(key, '.') + 1) || '=' || display_value
        FROM slice JOIN args USING (arg_set_id)
        UNION SELECT 'category ' || category FROM slice UNION SELECT 'thread ' || name FROM thread
        UNION SELECT 'process ' || name FROM process UNION SELECT 'error ' || name FROM ({ERRORS})""",
        )
    }
    assert {text.replace("lapse_", "lapse.") for text in found} >= {
        "query table=users",
        "query rows=7",
        "query lapse.color=#ffff6347",
        "query lapse.domain=db",
        "job user=ann",
        "tick payload=1.5",
        "category reads",
        "thread worker",
        "process shop",
    }
    assert not [text for text in found if text.startswith("error")]


@unsanitized
@pytest.mark.parametrize("path", PERFETTO_FORMATS)
def test_nesting_survives_ties_and_hostile_names(path):
    trace = samples.hostile()
    thread = trace.processes[0].thread(at=10**5)
    for _ in range(3):
        thread.begin(10**5, "outer").scope(10**5, 10**5, "first").scope(10**5, 10**5, "second").end(10**5)
    export(trace.save(), path)
    assert perfetto(path, f"SELECT depth, count(*), ({ERRORS}) IS NULL FROM slice GROUP BY 1") == [
        ["0", str(len(samples.HOSTILE_NAMES) + 3), "1"],
        ["1", "6", "1"],
    ]


@pytest.mark.parametrize("make", [samples.shop, samples.hostile])
@pytest.mark.parametrize("path", ["copy.json", "copy.json.gz", "copy.pftrace", "copy.pftrace.gz", "copy.lapse"])
def test_export_read_back_gives_the_same_reports(make, path):
    trace = make().save()
    copy = export(trace, path)
    assert (rows(copy), marks(copy), counters(copy), problems(copy)) == (
        rows(trace),
        marks(trace),
        counters(trace),
        problems(trace),
    )
    query = """SELECT name, category, color, key, value FROM scopes JOIN fields ON owner_id = id
               WHERE name != 'copy' ORDER BY 1, 4, 5"""
    assert sql(copy, query) == sql(trace, query)


def test_every_end_has_its_name_and_async_events_and_flows_have_a_category():
    trace = samples.shop()
    thread = trace.processes[0].thread(at=10**7).flow_start(10**7, "flow", 1).flow_end(10**7 + 1, 1)
    for start in range(2 * 10**7, 2 * 10**7 + 60, 20):
        thread.scope(start, start + 5, "short").scope(start + 10, start + 15, "long" * 20)
    stacks, categories = {}, {}
    for event in json.loads(export(trace.save(), "trace.json").read_text())["traceEvents"]:
        if event["ph"] == "B":
            stacks.setdefault(event["tid"], []).append(event["name"])
        elif event["ph"] == "E":
            assert event["name"] == stacks[event["tid"]].pop()
        elif event["ph"] in "bestf":
            categories.setdefault(str(event.get("id2") or event["id"]), set()).add(event["cat"])
    assert len(categories) > 5 and all(len(found) == 1 and "" not in found for found in categories.values())
    assert [name for stack in stacks.values() for name in stack] == ["stuck"]


def test_filtered_trace_keeps_what_the_filter_shows_and_says_what_it_cannot():
    trace = samples.shop().save()
    assert "left out" in lapse("export", "--process", "shop", "-o", "cut.lapse").stderr
    assert (rows("cut.lapse"), counters("cut.lapse"), problems("cut.lapse")) == (
        rows(trace),
        counters(trace),
        problems(trace),
    )
    assert fields("cut.lapse", "scopes", "query") == fields(trace, "scopes", "query")
    assert counts(export(trace, "db.lapse", "--domain", "db")) == {"db/query": 2}


@pytest.mark.parametrize("path", ["copy.json", "copy.pftrace", "copy.lapse"])
def test_total_from_before_a_window_is_charged_to_no_scope(path):
    trace = written.Trace()
    trace.process().thread().begin(0, "frame").add(10, "bytes", 20).add(110, "bytes", 5).end(200)
    window = ("--from", "100ns")
    [cut], [whole] = (
        report(*arguments, "--view", "counters")["counters"]
        for arguments in [(export(trace.save(), path, *window),), ("trace.lapse", *window)]
    )
    assert cut == whole and (cut["last"], cut["samples"]) == (25, 1)


@unsanitized
def test_perfetto_loads_a_window_and_it_reads_back_as_clipped():
    trace = written.Trace()
    thread = trace.process(ring=4096).thread().mark(0, "lost").new_block(lost=True).scope(100, 300, "frame")
    thread.scope(400, 500, "whole")
    export(trace.save(), "copy.pftrace", "--from", "200ns")
    assert sql("copy.pftrace", "SELECT name, duration_ns, clipped FROM scopes") == [
        ("frame", 100, 1),
        ("whole", 100, 0),
    ]
    assert perfetto("copy.pftrace", f"SELECT count(*), ({ERRORS}) IS NULL FROM slice") == [["2", "1"]]


def test_crash_inside_a_span_keeps_its_stack_and_its_fields():
    trace = written.Trace()
    thread = trace.process(finished=False).thread().span_new(0, "query", 1).span_enter(10, "query", 1)
    thread.begin(20, "inner").amend(30, fields={"step": 1}).span_amend(40, 1, fields={"rows": 2}).mark(50, "last")
    assert [
        (row["name"], row["fields"]) for row in report(export(trace.save(), "copy.json"), "--view", "stacks")["stacks"]
    ] == [("query", {"rows": 2}), ("inner", {"step": 1})]


def test_traces_merge():
    lapse("export", samples.shop().save("a.lapse"), samples.shop().save("b.lapse"), "-o", "both.lapse")
    assert counts("both.lapse")["parse"] == 4


def test_folded_stacks_hold_self_time():
    assert export(samples.shop().save(), "trace.folded", "--inside", "frame").read_text() == (
        "frame 900\nframe;db/query 950\nframe;db/query;parse 150\n"
    )
    lines = export(samples.hostile().save(), "trace.folded").read_bytes().splitlines()
    assert len(lines) == len(samples.HOSTILE_NAMES) and all(
        b";" not in line and line.endswith(b" 1500") for line in lines
    )


def test_csv_has_a_row_for_each_event_and_no_formula():
    with export(samples.shop().save(), "trace.csv").open(newline="") as file:
        found = list(csv.DictReader(file))
    assert len(found) == 22
    assert [(row["start_ns"], row["duration_ns"], row["fields"]) for row in found if row["name"] == "query"] == [
        ("100", "900", "table=users rows=3"),
        ("1000", "200", "table=orders rows=7"),
    ]
    with export(samples.hostile().save(), "trace.csv").open(newline="", encoding="utf-8") as file:
        found = list(csv.reader(file))
    assert len(found) == 1 + len(samples.HOSTILE_NAMES) and samples.HOSTILE_NAMES[2] in found[3]
    assert not [cell for row in found for cell in row if cell.startswith(("=", "@", "+"))]


def test_sqlite_opens_in_sqlite():
    with closing(sqlite3.connect(export(samples.hostile().save(), "trace.sqlite"))) as database:
        names = [
            name
            for name, in database.execute(
                "SELECT name FROM scopes JOIN fields ON owner_id = id AND key = name AND value = name"
            )
        ]
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert names == [name if isinstance(name, str) else "\ufffd" * 128 for name in samples.HOSTILE_NAMES]


def test_decimal_comma_changes_nothing():
    need("localedef")
    run("localedef", "-i", "de_DE", "-f", "UTF-8", "./de_DE.UTF-8")
    german = {"LOCPATH": os.getcwd(), "LC_ALL": "de_DE.UTF-8"}
    assert run("printf", "%.1f", 1, env=german).stdout == "1,0"
    samples.shop().save()
    for command in [
        ("export", "--format", "chrome"),
        ("export", "--format", "csv"),
        ("report", "--format", "json"),
        ("report",),
    ]:
        assert lapse(*command, env=german).stdout == lapse(*command).stdout


def test_nan_and_infinity_stay_valid_json():
    trace = written.Trace()
    trace.process().thread().set(0, "level", float("inf")).mark(1, "mark", fields={"ratio": float("nan")}).set(
        2, "level", 3
    )
    assert counters(export(trace.save(), "trace.json")) == {"level": 3}
    assert report(trace.save(), "--view", "counters")["counters"][0]["last"] == 3


@pytest.mark.parametrize("path", ["old.json", "old.json.gz", "old.pftrace", "old.csv", "old.lapse"])
def test_failed_export_leaves_no_half_file(path):
    record(program("record_events"), "threads", 3000, 2)
    Path(path).write_text("before")
    assert path in run("prlimit", "--fsize=2000", LAPSE, "export", "-o", path, status=2).stderr
    assert Path(path).read_text() == "before" and sorted(os.listdir()) == [path, "trace.lapse"]


def test_export_never_replaces_its_input():
    before = samples.shop().save().read_bytes()
    os.link("trace.lapse", "alias.json")
    for path in ("trace.lapse", "alias.json"):
        assert "being read" in lapse("export", "-o", path, status=2).stderr
    assert Path("trace.lapse").read_bytes() == before


def from_a_later_release():
    trace = written.Trace()
    main = trace.process().declare(200, "GPU_WORK", "ut", "stream kernel").thread()
    main.begin(0, "frame").declared(5, 200, 7, "blur").end(10)
    return trace.save()


@unsanitized
@pytest.mark.parametrize("path", PERFETTO_FORMATS)
def test_record_of_an_unknown_kind_is_an_instant_with_its_values(path):
    export(from_a_later_release(), path)
    assert (
        perfetto(
            path,
            """SELECT name, ts, dur, substr(key, instr(key, '.') + 1), display_value
           FROM slice JOIN args USING (arg_set_id) WHERE key LIKE '%.stream' OR key LIKE '%.kernel' ORDER BY 4""",
        )
        == [["GPU_WORK", "5", "0", "kernel", "blur"], ["GPU_WORK", "5", "0", "stream", "7"]]
    )


def test_record_of_an_unknown_kind_is_in_no_view_and_a_filtered_export_says_that_it_left_it_out():
    for trace in from_a_later_release(), export("trace.lapse", "trace.json"):
        assert (counts(trace), marks(trace), problems(trace)) == ({"frame": 1}, {}, {})
    assert "1 span lives, lock times and records from a later release were left out" in (
        lapse("export", "--to", "1s", "-o", "cut.lapse").stderr
    )
