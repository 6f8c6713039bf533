"""What a report says of uneven windows and of the recorder's stalls."""
import pytest
import written
from harness import lapse, report, rows, sql

MS = 10**6


def test_threads_that_kept_different_windows_get_the_common_one_offered():
    trace = written.Trace()
    process = trace.process(ring=65536)
    few, many = process.thread(), process.thread()
    for start in range(0, 1000, 100):
        few.scope(start, start + 100, "few")
        if start == 700:
            many.new_block(lost=True)
        many.scope(start, start + 100, "many")
    trace.save()
    assert report("trace.lapse")["gaps"] == {"paused_ns": 0, "lost_ns": 700, "common_start_ns": 700}
    assert "--from 700ns" in lapse("report").stdout
    assert {name: row["total_ns"] for name, row in rows("trace.lapse", "--from", "700ns").items()} == {
        "few": 300,
        "many": 300,
    }
    assert "--from" not in lapse("report", "--from", "700ns").stdout


@pytest.mark.parametrize("stall_ns, is_told", [(50 * MS, True), (MS // 100, False)])
def test_report_speaks_of_stalls_that_would_show(stall_ns, is_told):
    trace = written.Trace()
    trace.process().thread().begin(0, "parse").stall(60 * MS, stall_ns).end(100 * MS)
    lengths = dict.fromkeys(["total_ns", "max_ns", "median_ns", "p99_ns", "p999_ns"], stall_ns)
    assert report(trace.save())["stalls"] == {"count": 1, **lengths}
    assert ("The recorder stalled" in lapse("report").stdout) == is_told
    assert rows("trace.lapse", "--subtract-overhead")["parse"]["self_ns"] == 100 * MS - stall_ns


@pytest.mark.parametrize("export", ["window.lapse", "window.json", "window.pftrace"])
def test_exported_window_keeps_what_it_cut_and_no_more(export):
    trace = written.Trace()
    main = trace.process().thread()
    main.range_start(0, "request", 1).scope(0, 30, "before").scope(30, 50, "touching").range_end(55, 1)
    main.scope(60, 100, "after")
    lapse("export", trace.save(), "--from", "30ns", "--to", "70ns", "-o", export)
    assert {name: row["clipped"] for name, row in rows(export).items()} == {"request": 1, "touching": 0, "after": 1}
    assert [row["name"] for row in report(export, "--view", "stacks")["stacks"]] == ["after"]


def test_counter_and_lock_across_a_loss_are_flagged_and_sql_lists_it():
    trace = written.Trace()
    main = trace.process().thread()
    main.add(0, "rows", 1).lock(10, "table", "acquire").lock(20, "table", "success").mark(30, "kept").new_block()
    main.lock(40, "table", "releasing").add(50, "rows", 2).lock(900, "table", "acquire").lock(910, "table", "success")
    main.new_block(lost=True).lock(920, "table", "releasing")
    [lock] = report(trace.save(), "--view", "locks")["locks"]
    assert (lock["hold_ns"], lock["clipped"], lock["still_held"]) == (10, 1, 0)
    [counter] = report("trace.lapse", "--view", "counters")["counters"]
    assert (counter["last"], counter["clipped"]) == (3, True)
    assert sql("trace.lapse", "SELECT kind, start_ns, end_ns FROM gaps WHERE thread_id IS NULL") == [("loss", 30, 910)]


@pytest.mark.parametrize("view", ["summary", "slowest", "tree"])
def test_call_that_ends_at_the_windows_start_is_in_no_row(view):
    """Each of these has an event at that very moment, which is in the window."""
    trace = written.Trace()
    process = trace.process()
    process.thread().begin(0, "outer").begin(1, "marked").mark(100, "mark").end(100).end(150)
    process.thread().begin(0, "counted").add(100, "count", 1).end(100)
    process.thread().begin(0, "spanned").span_new(1, "span", 6).span_close(100, 6).end(100)
    shown = lapse("report", trace.save(), "--from", "100ns", "--view", view)
    assert "outer" in shown.stdout and not shown.stderr
    assert not {"marked", "counted", "spanned"} & set(shown.stdout.split())
    assert sql("trace.lapse", "SELECT name FROM scopes UNION ALL SELECT name FROM marks", "--from", "100ns") == [
        ("outer",),
        ("mark",),
    ]
