"""How samples are joined to processes, threads and scopes, and what the filters make of them."""
import pytest
import sampled
import written
from harness import info, lapse, problems, report, sql


def selves(trace, *flags):
    rows = report(trace, "--view", "functions", *flags)["functions"]
    return {row["name"]: row["self_samples"] for row in rows if row["self_samples"]}


def places(trace, *flags):
    """The scope of each sample, in time order."""
    query = "SELECT scopes.name FROM samples LEFT JOIN scopes ON scopes.id = scope_id ORDER BY time_ns"
    return [name for name, in sql(trace, query, *flags)]


def test_scope_has_the_samples_from_its_start_up_to_its_end():
    trace = written.Trace()
    trace.process().thread().begin(100, "outer").scope(200, 300, "inner").end(400)
    sampled.Sampler(trace).add([400, 399, 300, 299, 200, 199, 100, 99], "main")
    assert places(trace.save()) == [None, "outer", "outer", "inner", "inner", "outer", "outer", None]


def test_samples_divide_a_long_run_of_scopes_and_change_no_figure():
    trace = written.Trace()
    thread = trace.process().thread()
    for start in range(0, 60_000, 20):
        thread.begin(start, "a").scope(start + 5, start + 10, "b").end(start + 15)
    before = report(trace.save())["scopes"]
    times = range(0, 59_990, 7)
    sampled.Sampler(trace).add(times, "main")
    assert places(trace.save()) == [["a", "b", "a", None][time % 20 // 5] for time in times]
    assert report("trace.lapse")["scopes"] == before


def test_samples_reach_scopes_that_were_recorded_after_they_ended():
    trace = written.Trace()
    trace.process().thread().ended(500, "inner", 200, 300).ended(500, "outer", 100, 400)
    sampled.Sampler(trace).add([150, 250, 450], "main")
    assert places(trace.save()) == ["outer", "inner", None]


def test_each_sample_goes_to_its_own_process_and_thread():
    trace = written.Trace()
    first = trace.process(pid=100)
    first.thread().scope(0, 100, "a")
    first.thread(name="worker").scope(0, 100, "b").exit(110)
    trace.process(pid=200).thread().scope(0, 100, "c")
    sampler = sampled.Sampler(trace)
    sampler.add(10, "f").add([20, 120], "f", tid=101).add(30, "f", pid=200).add(40, "f", tid=102, thread="quiet")
    sampler.add(50, "f", pid=300, program="child", thread="child")
    assert places(trace.save()) == ["a", "b", "c", None, None, None]
    query = "SELECT pid, processes.name, tid, threads.name FROM threads JOIN processes ON processes.id = process_id"
    assert sorted(sql("trace.lapse", query)) == [
        (100, "app", 100, "main"),
        (100, "app", 101, "worker"),
        (100, "app", 102, "quiet"),
        (200, "app", 200, "main"),
        (300, "child", 300, "main"),
    ]


def test_exec_starts_another_process_and_another_boot_is_apart():
    trace = written.Trace()
    trace.process(samples=[(0, 500, written.WALL_NS + 500)]).thread().scope(0, 100, "work")
    sampled.Sampler(trace).add(100, "shell", program="sh").add([450, 550], "main", start=400)
    sampled.Sampler(trace, boot="other").add(560, "elsewhere")
    assert places(trace.save()) == [None, None, "work", None]
    assert sql("trace.lapse", "SELECT time_ns FROM samples ORDER BY 1") == [(100,), (450,), (550,), (560,)]
    assert sorted(process["name"] for process in info("trace.lapse")["processes"]) == ["app", "app", "sh"]


def test_program_that_got_no_sample_does_not_take_those_of_the_one_before_it():
    trace = written.Trace()
    trace.process(samples=[(0, 500, written.WALL_NS + 500)]).thread().scope(0, 100, "work")
    sampled.Sampler(trace).add(100, "shell", program="sh")
    assert selves(trace.save(), "--process", "sh") == {"shell": 1} and selves("trace.lapse", "--process", "app") == {}


def test_sampler_that_attached_later_joins_the_recording():
    trace = written.Trace()
    trace.process(finished=False).thread().scope(1000, 2000, "work")
    sampled.Sampler(trace).add(1500, "main", start=900)
    assert places(trace.save()) == ["work"]


def test_times_follow_a_counter_of_another_rate():
    trace = written.Trace()
    syncs = [(3000, 10_000, written.WALL_NS + 10_000), (33_000, 20_000, written.WALL_NS + 20_000)]
    trace.process(clock=1, rate=0, samples=syncs).thread(at=3000).scope(6000, 9000, "work")
    sampled.Sampler(trace).add([10_990, 11_010, 11_990, 12_010], "main", start=9000)
    assert places(trace.save()) == [None, "work", "work", None]
    assert sql("trace.lapse", "SELECT start_ns FROM scopes") == [(2000,)]


def test_scope_left_open_by_a_kill_lasts_until_the_last_sample():
    trace = written.Trace()
    trace.process(finished=False).thread().begin(0, "stuck")
    sampled.Sampler(trace).add([1000, 9000], "main spin")
    assert selves(trace.save(), "--inside", "stuck") == {"spin": 2} and info("trace.lapse")["duration_ns"] == 9000


@pytest.mark.parametrize(
    "flags, expected",
    [
        ([], {"draw": 6, "load": 20, "read": 3, "idle": 2, "mix": 4}),
        (["--inside", "frame"], {"draw": 6, "load": 20, "read": 3}),
        (["--inside", "frame", "--longer-than", "20us"], {"draw": 2, "load": 20, "read": 3}),
        (["--name", "frame", "--longer-than", "20us"], {"draw": 2, "load": 20, "read": 3}),
        (["--inside", "frame", "--where", "n=1"], {"draw": 4}),
        (["--inside", "upload"], {"read": 3}),
        (["--domain", "io"], {"read": 3}),
        (["--from", "12us", "--to", "15us"], {"load": 3}),
        (["--last", "2us"], {"idle": 2}),
        (["--thread", "audio"], {"mix": 4}),
        (["--name", "lo*"], {"load": 20}),
        (["--exclude-name", "load", "--thread", "main"], {"draw": 6, "read": 3, "idle": 2}),
        (["--rename", "^(draw|load)$=>work", "--inside", "frame"], {"work": 26, "read": 3}),
        (["--no-samples"], {}),
    ],
)
def test_filters_apply_and_a_filtered_export_keeps_the_same(flags, expected):
    assert selves(sampled.game().save(), *flags) == expected
    if "--exclude-name" not in flags:
        lapse("export", "trace.lapse", *flags, "-o", "part.lapse")
        assert selves("part.lapse") == expected
        assert places("part.lapse") == places("trace.lapse", *flags)


def switched(trace, which, *switches):
    thread = trace.process().declare(70, "SWITCH", "uuu", "which number age").thread()
    for time, number in switches:
        thread.declared(time, 70, which, number, 0)
    thread.flags |= 64
    return sampled.Sampler(trace, awaits_capture=bool(which))


def test_pause_leaves_out_the_samples_of_its_own_process():
    trace = written.Trace()
    switched(trace, 0, (100, 1), (200, 2)).add([50, 100, 199, 200], "paused").add(150, "child", pid=300)
    assert selves(trace.save()) == {"paused": 2, "child": 1}


@pytest.mark.parametrize("switches, expected", [([(100, 2), (200, 3)], {"own": 1, "child": 1}), ([], {})])
def test_capture_range_holds_for_every_process(switches, expected):
    trace = written.Trace()
    switched(trace, 1, *switches).add([50, 150, 250], "own").add([50, 150, 250], "child", pid=300)
    assert selves(trace.save()) == expected


def test_sample_among_lost_events_is_in_no_scope():
    trace = written.Trace()
    thread = trace.process().thread().begin(0, "outer").mark(100, "seen").new_block()
    thread.scope(200, 300, "lost").new_block(lost=True).mark(400, "seen").end(500)
    sampled.Sampler(trace).add([50, 250, 450], "main")
    assert places(trace.save()) == ["outer", None, "outer"] and selves("trace.lapse", "--inside", "outer") == {
        "main": 2
    }


@pytest.mark.parametrize("ring, key", [(0, "lost_samples"), (65536, "overwritten_samples")])
def test_missing_segment_is_counted_exactly(ring, key):
    trace = written.Trace()
    sampler = sampled.Sampler(trace, ring=ring).add([1, 2, 3], "old").new_segment().add(4, "new")
    sampler.missing = {(0, 0)}
    assert selves(trace.save()) == {"new": 1} and problems("trace.lapse") == {key: 3}


def test_missing_block_costs_only_the_rest_of_its_segment():
    trace = written.Trace()
    sampler = sampled.Sampler(trace).add(1, "a").new_block().add(2, "b").new_block().add(3, "b")
    sampler.new_segment().add(4, "c").missing = {(0, 1)}
    assert selves(trace.save()) == {"a": 1, "c": 1}
    assert problems("trace.lapse") == {"damaged_blocks": 1, "lost_samples": 2}


def test_cut_stacks_and_lost_samples_are_counted_once_even_after_an_export():
    trace = written.Trace()
    sampled.Sampler(trace).add(1, "deep", cut=True, weight=2).add(2, "main").lose(5)
    lapse("export", trace.save(), "-o", "packed.lapse")
    lapse("export", "trace.lapse", "--to", "1s", "-o", "part.lapse")
    for path in "trace.lapse", "packed.lapse", "part.lapse":
        assert problems(path) == {"cut_stacks": 2, "lost_samples": 5}
    assert selves("trace.lapse", "packed.lapse") == {"deep": 2, "main": 1}


@pytest.mark.parametrize(
    "kind, row",
    [
        (sampled.FUNCTIONS, (99, 0, 0, 0)),
        (sampled.FRAMES, (0, 0, 0, 0)),
        (sampled.STACKS, (2, 1)),
        (sampled.THREADS, (1, 0, 99, 0, 1, 0)),
        (sampled.ROWS, (1, 5, 99, 1, 0)),
    ],
)
def test_row_that_refers_to_nothing_is_damage(kind, row):
    trace = written.Trace()
    sampled.Sampler(trace).add(1, "main").new_block().segments[0].row(kind, *row)
    assert selves(trace.save()) == {"main": 1} and problems("trace.lapse") == {"damaged_blocks": 1}


def test_later_entries_and_columns_are_passed_over():
    trace = written.Trace()
    segment = sampled.Sampler(trace).add([1, 2], "main").segments[0]
    segment.head += written.entry(60, "later")
    segment.tables[sampled.ROWS] = [(*row, 7, 8, 9, 10) for row in segment.tables[sampled.ROWS]]
    assert selves(trace.save()) == {"main": 2} and problems("trace.lapse") == {}
