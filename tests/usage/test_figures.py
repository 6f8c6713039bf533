"""The arithmetic of readings, on written traces."""
import json
from pathlib import Path

import pytest
import written
from harness import lapse, problems, report, rows, sql

MS = 10**6
PARTS = ("cpu_ns", "blocked_ns", "preempted_ns", "recorder_ns")


def parts(row):
    """CPU, blocked, preempted and recorder time in milliseconds, and page faults."""
    if row["cpu_ns"] is None:
        return None
    return (*(None if row[key] is None else row[key] / MS for key in PARTS), row["page_faults"])


def usage(trace, *flags):
    return {name: parts(row) for name, row in rows(trace, *flags).items()}


def read_thread(**options):
    trace = written.Trace()
    return trace, trace.process(**options).thread().usage(0)


@pytest.fixture
def frame():
    trace, main = read_thread()
    main.begin(0, "frame").usage(10 * MS, blocked=4 * MS)
    main.begin(10 * MS, "load", fields={"file": 1}).usage(40 * MS, blocked=20 * MS, preempted=5 * MS).end(40 * MS)
    main.begin(40 * MS, "upload").usage(60 * MS, page_faults=800).end(60 * MS)
    main.usage(70 * MS, preempted=2 * MS).stall(70 * MS, 10 * MS).new_block()
    main.usage(70 * MS).begin(70 * MS, "draw").usage(100 * MS, preempted=10 * MS).end(100 * MS).end(100 * MS)
    return trace.save()


FRAME = {
    "frame": (51, 24, 17, 8, 800),
    "load": (5, 20, 5, 0, 0),
    "upload": (20, 0, 0, 0, 800),
    "draw": (20, 0, 10, 0, 0),
}


def test_each_wait_goes_to_the_scopes_that_were_open(frame):
    assert usage(frame) == FRAME
    assert rows(frame)["frame"]["self_cpu_ns"] == 6 * MS
    assert usage(frame, "--group-by", "file") == FRAME


def test_sql_has_each_calls_figures(frame):
    query = f"SELECT name, {', '.join(key + ' / 1e6' for key in PARTS)}, page_faults FROM scopes"
    assert {name: tuple(rest) for name, *rest in sql(frame, query)} == FRAME


FILTERS = {
    "--name frame": {"frame": FRAME["frame"]},
    "--exclude-name frame": {name: FRAME[name] for name in ("load", "upload", "draw")},
    "--inside load": {"load": FRAME["load"]},
    "--where file=1": {"load": FRAME["load"]},
    "--longer-than 50ms": {"frame": FRAME["frame"]},
    "--rename ^(up)?load=>io --name io": {"io": (25, 20, 5, 0, 800)},
    "--from 25ms --to 50ms": {
        "frame": (12.5, 10, 2.5, 0, 400),
        "load": (2.5, 10, 2.5, 0, 0),
        "upload": (10, 0, 0, 0, 400),
    },
    "--last 15ms": {"frame": (10, 0, 5, 0, 0), "draw": (10, 0, 5, 0, 0)},
}


@pytest.mark.parametrize("flags", FILTERS)
def test_filters_choose_usage_and_an_export_keeps_it(frame, flags):
    assert usage(frame, *flags.split()) == FILTERS[flags]
    lapse("export", frame, *flags.split(), "-o", "part.lapse")
    assert usage("part.lapse") == FILTERS[flags]


def test_readings_change_no_other_figure(frame):
    trace = written.Trace()
    main = trace.process().thread().begin(0, "frame").scope(10 * MS, 40 * MS, "load", fields={"file": 1})
    main.scope(40 * MS, 60 * MS, "upload").stall(70 * MS, 10 * MS).scope(70 * MS, 100 * MS, "draw").end(100 * MS)
    old = trace.save("old.lapse")
    unread = dict.fromkeys((*PARTS, "page_faults", "self_cpu_ns"))
    assert {name: {**row, **unread} for name, row in rows(frame).items()} == rows(old)
    assert "cpu" not in lapse("report", old).stdout.lower() + lapse("report", old, "--format", "csv").stdout


def test_text_shows_only_the_columns_that_matter(frame):
    def titles(*flags):
        return set(lapse("report", frame, *flags).stdout.split()) & {"CPU", "Blocked", "Preempted", "Recorder"}

    assert titles("--name", "load") == {"CPU", "Blocked", "Preempted"}
    assert titles("--name", "upload") == set()
    assert [row["name"] for row in report(frame, "--sort", "preempted")["scopes"]][:3] == ["frame", "draw", "load"]


def test_recursive_calls_count_once():
    trace, main = read_thread()
    main.begin(0, "walk").begin(MS, "walk").usage(5 * MS, blocked=3 * MS).end(5 * MS)
    main.usage(10 * MS, blocked=2 * MS).end(10 * MS)
    main.begin(10 * MS, "stuck").begin(10 * MS, "stuck").usage(14 * MS, blocked=MS).end(14 * MS)
    main.usage(30 * MS, blocked=16 * MS).mark(30 * MS, "last")
    expected = {"walk": (5, 5, 0, 0, 0), "stuck": (3, 1, 0, 0, 0)}
    assert usage(trace.save()) == usage("trace.lapse", "--group-by", "site") == expected


def test_scopes_that_cross_each_get_their_own_time():
    trace, main = read_thread()
    main.begin(0, "first").usage(4 * MS, blocked=MS).begin(4 * MS, "second")
    main.usage(8 * MS, blocked=2 * MS).end(8 * MS, position=1).usage(12 * MS, preempted=3 * MS).end(12 * MS)
    assert usage(trace.save()) == {"first": (5, 3, 0, 0, 0), "second": (3, 2, 3, 0, 0)}


def test_waits_in_short_gaps_go_only_to_the_scopes_around_them_all():
    trace, main = read_thread()
    main.begin(0, "loop").usage(0).scope(0, 200_000, "step").begin(250_000, "step")
    main.usage(260_000, blocked=110_000).end(260_000).end(260_000)
    assert usage(trace.save()) == {"loop": (0.15, 0.11, 0, 0, 0), "step": (0.2, 0.01, 0, 0, 0)}


def test_self_cpu_time_is_never_more_than_cpu_time():
    trace, main = read_thread()
    main.begin(0, "loop").usage(0).mark(250_000, "step").usage(260_000, blocked=110_000).end(260_000)
    path = trace.save()
    for row in (rows(path)["loop"], report(path, "--view", "slowest")["slowest"][0]):
        assert (row["cpu_ns"], row["self_cpu_ns"]) == (150_000, 150_000)


def test_taking_a_reading_is_the_recorders_time_outside_the_scope():
    trace, main = read_thread()
    main.begin(0, "outer").usage(MS, held=2000).begin(MS + 2000, "inner")
    main.usage(2 * MS, held=3000).end(2 * MS).end(3 * MS)
    found = rows(trace.save())
    assert (found["inner"]["recorder_ns"], found["outer"]["recorder_ns"]) == (0, 5000)
    assert found["outer"]["self_cpu_ns"] == found["outer"]["self_ns"] - 5000


def test_range_has_usage_only_if_it_ends_on_its_own_thread():
    trace, main = read_thread()
    other = main.process.thread().usage(0)
    main.range_start(0, "own", 1).range_start(0, "moved", 2).usage(10 * MS, blocked=7 * MS).range_end(10 * MS, 1)
    other.usage(10 * MS).range_end(10 * MS, 2)
    assert usage(trace.save()) == {"own": (3, 7, 0, 0, 0), "moved": None}
    lapse("export", "trace.lapse", "--name", "own", "-o", "part.lapse")
    assert usage("part.lapse") == {"own": (3, 7, 0, 0, 0)}


def test_usage_is_unknown_across_a_loss_or_a_refusal():
    trace, main = read_thread()
    main.begin(0, "lossy").new_block().scope(MS, 2 * MS, "lost").new_block(lost=True)
    main.usage(3 * MS).scope(3 * MS, 4 * MS, "after").end(5 * MS)
    main.begin(5 * MS, "refused").usage(6 * MS, form=2).end(6 * MS).scope(6 * MS, 7 * MS, "unread")
    main.usage(8 * MS, form=1).scope(8 * MS, 9 * MS, "coarse")
    running = (1, 0, 0, 0, 0)
    expected = {"lossy": None, "after": running, "refused": None, "unread": None, "coarse": running}
    assert usage(trace.save()) == expected
    lapse("export", "trace.lapse", "--exclude-name", "none", "-o", "part.lapse")
    assert usage("part.lapse") == expected
    assert problems("trace.lapse")["refused_readings"] == problems("part.lapse")["refused_readings"] == 2


def test_name_with_much_unread_time_has_no_usage():
    trace, main = read_thread()
    main.scope(0, 99 * MS, "mostly").scope(99 * MS, 100 * MS, "half")
    trace.process().thread().scope(0, MS, "mostly").scope(MS, 2 * MS, "half")
    assert usage(trace.save()) == {"mostly": (100, 0, 0, 0, 0), "half": None}


def test_absurd_readings_stay_within_their_scope():
    trace, main = read_thread()
    most = 2**64 - 1
    main.begin(0, "work")
    for at in range(1, 20):
        main.usage(at * MS, most, most, most, held=most, totals=(most, most))
    row = rows(main.end(20 * MS) and trace.save())["work"]
    assert sum(row[key] for key in PARTS) == 20 * MS and min(row[key] for key in PARTS) >= 0


def test_chrome_export_gives_thread_time(frame):
    lapse("export", frame, "-o", "out.json")
    spent = {}
    for event in json.loads(Path("out.json").read_text())["traceEvents"]:
        if event["ph"] in "BE":
            spent[event["name"]] = event["tts"] - spent.get(event["name"], 0)
    assert spent == {name: figures[0] * 1000 for name, figures in FRAME.items()}


def steps(path, cpu_ms, blocked_ms):
    trace, main = read_thread()
    length = (cpu_ms + blocked_ms) * MS
    for at in range(0, 40 * length, length):
        main.begin(at, "step").usage(at + length, blocked=blocked_ms * MS).end(at + length)
    return trace.save(path)


def test_diff_by_cpu_ignores_waits():
    old, sleepy, busy = steps("old.lapse", 10, 10), steps("sleepy.lapse", 10, 30), steps("busy.lapse", 15, 5)
    gate = ("--metric", "cpu", "--fail-above", "10%")
    assert lapse("diff", old, sleepy, *gate, status=None).returncode == 0
    assert lapse("diff", old, sleepy, *gate[2:], status=None).returncode == 1
    assert "600 ms" in lapse("diff", old, busy, *gate, status=1).stdout


def test_diff_by_cpu_names_a_trace_with_no_readings():
    trace = written.Trace()
    trace.process().thread().scope(0, MS, "step")
    result = lapse("diff", steps("old.lapse", 1, 1), trace.save("plain.lapse"), "--metric", "cpu", status=2)
    assert "plain.lapse have none" in result.stderr


def hung(*looks, end_ms=1000, totals=(70 * MS, 9 * MS)):
    """A thread that computes for 100 ms and then has no more events. Each look has its time and the growth of the
    kernel's totals, in milliseconds."""
    trace = written.Trace()
    process = trace.process(
        samples=((0, 0, written.WALL_NS), (end_ms * MS, end_ms * MS, written.WALL_NS + end_ms * MS))
    )
    main = process.thread().usage(0, totals=totals).begin(0, "outer").usage(100 * MS).begin(100 * MS, "hang")
    for at, cpu, queued, is_runnable in looks:
        process.look(at * MS, main, (170 + cpu) * MS, (9 + queued) * MS, is_runnable)
    return trace.save()


def open_usage(trace, *flags):
    return {row["name"]: parts(row) for row in report(trace, "--view", "stacks", *flags)["stacks"]}


@pytest.mark.parametrize(
    "looks, expected",
    [
        pytest.param([(1000, 20, 10, False)], (20, 870, 10), id="asleep"),
        pytest.param([(950, 20, 10, False)], (20, 870, 10), id="asleep when last seen"),
        pytest.param([(950, 211, 633, True)], (225, 0, 675), id="running, with totals that lag"),
        pytest.param([(1000, 290, 0, True)], (300, 600, 0), id="running after a sleep"),
        pytest.param([(600, 0, 0, False), (990, 50, 0, False), (5000, 4000, 0, True)], (50, 850, 0), id="the nearest"),
        pytest.param([(300, 0, 0, False)], None, id="too early"),
        pytest.param([(5000, 2000, 0, False)], None, id="too late"),
        pytest.param([(1000, -160, 0, False)], None, id="another thread"),
        pytest.param([], None, id="no look"),
    ],
)
def test_wait_that_is_unfinished_at_the_end_counts(looks, expected):
    found = {"outer": None, "hang": None}
    if expected:
        found = {"outer": (100 + expected[0], *expected[1:], 0, 0), "hang": (*expected, 0, 0)}
    assert open_usage(hung(*looks)) == found
    for flags in (), ("--exclude-name", "none"):
        lapse("export", "trace.lapse", *flags, "-o", "copy.lapse")
        assert open_usage("copy.lapse") == found


def test_window_has_its_part_of_an_unfinished_wait():
    trace = hung((1000, 90, 0, False))
    assert open_usage(trace, "--last", "100ms")["hang"] == (10, 90, 0, 0, 0)
    assert open_usage(trace, "--to", "600ms")["hang"] == (50, 450, 0, 0, 0)


def test_short_unread_end_leaves_a_long_scope_its_usage():
    assert open_usage(hung(end_ms=102)) == {"outer": (102, 0, 0, 0, 0), "hang": None}


def test_look_needs_the_threads_earlier_totals():
    assert open_usage(hung((1000, 0, 0, False), totals=(0, 0)))["hang"] is None


def crowd(threads, preempted_ms, cores=2, step_ms=0):
    """Each worker lives for a second. The main thread sleeps throughout."""
    trace, main = read_thread(cores=cores)
    main.begin(0, "main").usage(1000 * MS, blocked=999 * MS).end(1000 * MS)
    for start in (index * step_ms * MS for index in range(threads)):
        worker = main.process.thread(name="worker", at=start).usage(start).begin(start, "work")
        worker.usage(start + 1000 * MS, preempted=preempted_ms * MS).end(start + 1000 * MS)
    return trace.save()


WAITING = "% of this run was spent waiting for a core"
OTHERS = ".\nOther threads or programs had the cores, or there was a limit on CPU time.\n"


@pytest.mark.parametrize(
    "shape, note",
    [
        pytest.param((4, 520), f"52{WAITING}: 4 threads on 2 cores.\n", id="too many threads"),
        pytest.param((2, 300), f"30{WAITING}{OTHERS}", id="enough cores"),
        pytest.param((4, 300, 2, 1000), f"30{WAITING}{OTHERS}", id="one after another"),
        pytest.param((4, 200), f"20{WAITING}.\n", id="more cores than the process says"),
        pytest.param((4, 520, None), f"52{WAITING}.\n", id="unknown cores"),
        pytest.param((2, 50), None, id="little waiting"),
    ],
)
def test_summary_and_tree_tell_of_crowded_cores(shape, note):
    lapse("export", crowd(*shape), "--exclude-name", "none", "-o", "copy.lapse")
    for flags in ["trace.lapse"], ["trace.lapse", "--view", "tree"], ["copy.lapse", "--group-by", "site"]:
        text = lapse("report", *flags).stdout
        assert f"\n\n{note}\n" in text + "\n" if note else "core" not in text
    assert "core" not in lapse("report", "trace.lapse", "--format", "csv").stdout


def test_fibers_are_not_counted_as_threads():
    trace, main = read_thread(cores=2)
    for number in range(4):
        fiber = main.process.thread(tid=2**30 + number, name="fiber").usage(0).begin(0, "work")
        fiber.usage(1000 * MS, blocked=750 * MS, preempted=150 * MS).end(1000 * MS)
    assert f"60{WAITING}.\n" in lapse("report", trace.save()).stdout


def test_crowding_is_of_the_chosen_threads_and_window():
    assert "52% of this part of the run" in lapse("report", crowd(4, 520), "--from", "500ms").stdout
    assert "core" not in lapse("report", "trace.lapse", "--thread", "100").stdout


def imported(*events):
    Path("in.json").write_text(json.dumps([{"pid": 1, "tid": 1, **event} for event in events]))
    return "in.json"


def test_imported_thread_times_give_cpu_time():
    trace = imported(
        dict(ph="X", name="outer", ts=0, dur=10_000, tts=500, tdur=6000),
        dict(ph="X", name="inner", ts=1000, dur=4000, tdur=1000),
        dict(ph="B", name="paired", ts=10_000, tts=7000),
        dict(ph="E", ts=15_000, tts=9000),
        dict(ph="X", name="over", ts=20_000, dur=1000, tdur=1003),
        dict(ph="X", name="without", ts=21_000, dur=1000, tts=1),
        dict(ph="X", name="negative", ts=22_000, dur=1000, tdur=-1),
        dict(ph="X", name="text", ts=23_000, dur=1000, tdur="soon"),
        dict(ph="B", name="half", ts=24_000, tts=7000),
        dict(ph="E", ts=25_000),
        dict(ph="B", name="backwards", ts=26_000, tts=7000),
        dict(ph="E", ts=27_000, tts=6000),
    )
    expected = {name: (ms, None, None, None, None) for name, ms in dict(outer=6, inner=1, paired=2, over=1).items()}
    expected |= dict.fromkeys(["without", "negative", "text", "half", "backwards"])
    lapse("export", trace, "-o", "copy.lapse")
    for path in trace, "copy.lapse":
        assert usage(path) == expected
        assert rows(path)["outer"]["self_cpu_ns"] == 5 * MS
    assert problems(trace) == {}


def test_many_imported_scopes_each_keep_their_cpu_time():
    trace = imported(*(dict(ph="X", name="step", ts=10 * at, dur=5, tdur=at % 5) for at in range(1000)))
    assert rows(trace)["step"]["cpu_ns"] == 2 * MS


def test_chrome_export_reads_back_with_its_cpu_time(frame):
    lapse("export", frame, "-o", "out.json")
    assert {name: row[0] for name, row in usage("out.json").items()} == {name: row[0] for name, row in FRAME.items()}


def test_text_shows_page_faults_that_are_much_of_the_cpu_time_or_are_sorted_by():
    def has_column(page_faults, *flags):
        trace, main = read_thread()
        main.begin(0, "step").usage(1000 * MS, preempted=900 * MS, page_faults=page_faults).end(1000 * MS)
        return "Faults" in lapse("report", trace.save(), *flags).stdout

    assert has_column(20_000) and not has_column(2000) and has_column(2000, "--sort", "page_faults")
