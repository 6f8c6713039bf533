"""Each way in which a slower program could pass the gate, beside the unchanged run that must pass."""
import json
import signal
import sys
from pathlib import Path

import pytest
import written
from comparing import diff, failures, jittered, judge, run
from harness import ROOT, lapse

sys.path.append(str(ROOT / "bench"))
import gate_shapes  # noqa: E402

WHOLE_RUN = ("whole run", None, "elapsed")
ALL_CALLS = ("whole run", None, "same calls")


def steps(path, count=100, length=1000, gap=0, stuck=0, lost_blocks=0, status=0, signal=0, **process):
    """A program that makes `count` calls, and may then stay in one more for `stuck` ns."""
    trace = written.Trace(status=None if signal else status, signal=signal)
    thread = trace.process(**process).thread()
    for step in range(count):
        thread.scope(thread.now + gap, thread.now + gap + length, "step")
        if step % 10 == 9:
            thread.new_block(lost=step < 10 * lost_blocks)
    if stuck:
        thread.begin(thread.now, "step").mark(thread.now + stuck, "last sign of life")
    return trace.save(path)


def objections(old, new):
    found = judge(old, new)["incomparable"]
    judge(old, new, "--fail-above", "10%", status=1 if found else 0)
    return [f"{each['trace']} {each['reason']}" for each in found]


@pytest.mark.parametrize(
    "ending, words",
    [
        (dict(signal=signal.SIGSEGV, finished=False), "killed by signal 11"),
        (dict(signal=signal.SIGKILL, finished=False), "killed by signal 9"),
        (dict(status=3), "exited with status 3"),
        (dict(finished=False), "not seen to finish"),
        (dict(dropped=5), "5 event(s) were dropped"),
        (dict(lost_blocks=1), "is not whole"),
    ],
)
def test_a_run_that_died_or_lost_events_fails_on_either_side(ending, words):
    sound, bad = steps("sound"), steps("bad", count=40, **ending)
    for sides in (sound, bad), (bad, sound):
        [objection] = objections(*sides)
        assert objection.startswith("bad ") and words in objection
    text = lapse("diff", sound, bad, "--fail-above", "10%", status=1).stdout
    assert "FAILED, not comparable: bad " in text and "Passed" not in text


def test_runs_that_are_all_stopped_alike_compare_unless_they_crash_or_hang():
    stopped = dict(signal=signal.SIGTERM, finished=False)
    old = steps("old", stuck=300, **stopped)
    assert objections(old, steps("new", count=99, stuck=900, **stopped)) == []
    assert objections(steps("one", status=1), steps("other", status=1)) == []
    assert "hung in a call of 'step'" in objections(old, steps("new", count=40, stuck=60_000, **stopped))[0]
    crashed = steps("crashed", signal=signal.SIGABRT, finished=False)
    assert len(objections(crashed, crashed)) == 2


def test_a_worker_whose_end_nobody_saw_fails_if_it_stopped_short_inside_a_call():
    old = steps("old", finished=False)
    assert objections(old, steps("new", count=99, stuck=300, finished=False)) == []
    assert "stopped inside 'step'" in objections(old, steps("new", count=60, stuck=300, finished=False))[0]


def test_an_imported_run_that_stops_inside_a_call_fails():
    events = json.loads(run(step=[1000] * 40).read_text())[1:]
    Path("cut.json").write_text(json.dumps([*events, {"ph": "B", "name": "step", "pid": 1, "tid": 1, "ts": 40_010}]))
    assert "stopped inside 'step'" in objections(run(step=[1000] * 400), "cut.json")[0]


def test_calls_that_a_recording_left_out_cannot_flatter_it():
    def limited(path, limit, short):
        trace = written.Trace(status=0)
        process = trace.process()
        thread = process.thread()
        for _ in range(50):
            thread.scope(thread.now, thread.now + 1000, "step").scope(thread.now, thread.now + 9000, "frame")
        process.entries.append(written.entry(13, limit, "", 1))
        process.entries.append(written.entry(14, process.label("step"), short.to_bytes(8, "little")))
        return trace.save(path)

    whole, cut = limited("whole", 0, 0), limited("cut", 500, 20)
    assert objections(whole, limited("uncut", 500, 0)) == objections(cut, limited("alike", 500, 5)) == []
    assert "longer --min-duration" in objections(whole, cut)[0]
    assert "no true median" in judge(cut, cut, "--metric", "median")["incomparable"][0]["reason"]
    assert judge(whole, cut, "--metric", "median", "--name", "frame")["incomparable"] == []


def test_rings_compare_by_the_call_however_much_each_kept():
    def ring(path, kept, length=1000):
        return steps(path, count=400, length=length, ring=1 << 20, lost_blocks=40 - kept // 10)

    old = ring("old", kept=100)
    assert failures(old, ring("new", kept=300)) == failures(old, steps("whole", count=400)) == set()
    assert failures(old, ring("new", kept=50, length=1200)) == {("calls", "step", "steady total"), ALL_CALLS}
    assert failures(old, ring("more", 300), "vs", ring("a", 50, 1200), ring("b", 390, 1200))
    counted = judge(old, old, "--metric", "count", "--fail-above", "10%", status=1)
    assert "no true count" in counted["incomparable"][0]["reason"]


def test_what_a_ring_overwrote_does_not_make_the_kept_calls_too_small_to_matter():
    def ring(path, length):
        trace = written.Trace()
        thread = trace.process(ring=1 << 20).thread().begin(0, "main")
        thread.scope(0, 10**9, "step").new_block(lost=True)
        for _ in range(100):
            thread.scope(thread.now, thread.now + length, "step")
        thread.end(thread.now)
        return trace.save(path)

    assert ("calls", "step", "total") in failures(ring("old", 1000), ring("new", 1500))


def boxed(**lengths):
    """As many rounds of these calls as fit in 0.3 s."""
    rounds = 300_000 // sum(lengths.values())
    return run(**{name: jittered(name, rounds, length, 0.02) for name, length in lengths.items()})


def test_in_a_time_box_slower_calls_fail_and_more_work_passes():
    old = boxed(get=1000, put=1000)
    assert failures(old, boxed(get=3000, put=3000)) >= {("calls", "get", "typical call"), ALL_CALLS}
    assert failures(old, boxed(get=200, put=1000)) == set()
    assert "more calls in no more time" in lapse("diff", old, boxed(get=200, put=1000)).stdout
    assert {name for _, name, _ in failures(old, boxed(get=200, put=1200))} == {"put"}


def test_fewer_calls_in_the_same_time_are_pointed_out():
    old, new = steps("old", count=200, gap=1000), steps("new", count=100, gap=3000)
    assert "fewer calls in no less time" in lapse("diff", old, new, "--fail-above", "10%").stdout
    assert [kind for kind, _, _ in failures(old, new, "--strict")] == ["whole run"]


def test_time_between_the_calls_fails_the_whole_run_unless_a_filter_leaves_it_out():
    old, new = steps("old", gap=1000), steps("new", gap=1400)
    assert failures(old, new) == failures(old, new, "--rename", "step=>work") == {WHOLE_RUN}
    assert failures(old, new, "--name", "step") == set()


def test_lost_parallelism_fails_the_whole_run():
    def pool(path, threads):
        trace = written.Trace()
        process = trace.process()
        for thread in [process.thread() for _ in range(threads)]:
            for start in range(0, 400_000 // threads, 1000):
                thread.scope(start, start + 1000, "task")
        return trace.save(path)

    assert failures(pool("old", 4), pool("new", 2)) == {WHOLE_RUN}


def test_many_names_that_are_each_too_small_fail_together():
    old, new = (boxed(**{f"pass {i}": length for i in range(100)}) for length in (100, 120))
    assert failures(old, new) == {ALL_CALLS}


def test_a_row_names_the_path_that_changed():
    def frames(path, count, lex):
        trace = written.Trace()
        thread = trace.process().thread()
        for _ in range(count):
            thread.begin(thread.now, "frame")
            for parent, length in ("load", lex), ("check", 500):
                thread.begin(thread.now, parent).scope(thread.now + 300, thread.now + 300 + length, "lex")
                thread.end(thread.now)
            thread.end(thread.now + 400)
        return trace.save(path)

    for count in 60, 40:  # the same work, and the same time
        rows = diff(frames("old", 60, 500), frames("new", count, 1500))
        assert [rows[name]["path"] for name in ("frame", "load", "lex")] == [["frame", "load", "lex"]] * 3
    assert "frame > load > lex" in lapse("diff", "old", "new").stdout


def server(path, idle=5000, wait=5000, flow=5000, allocations=10, queue=4):
    trace = written.Trace()
    thread = trace.process().thread()
    for id, start in enumerate(range(0, 5_000_000, 100_000), 1):
        thread.span_new(start, "request", id).span_enter(start, "request", id).end(start + 100)
        thread.span_close(start + 100 + idle, id)
        thread.lock(start + 20_000, "cart", "acquire").lock(start + 20_000 + wait, "cart", "success")
        thread.lock(thread.now, "cart", "releasing")
        thread.flow_start(start + 40_000, "job", id).flow_end(start + 40_000 + flow, id)
        thread.add(start + 60_000, "allocations", allocations).set(thread.now, "queue", queue if id == 20 else 0)
    return trace.save(path)


@pytest.mark.parametrize(
    "change, flags, failing",
    [
        ({}, ("--counter", "*"), set()),
        ({"idle": 7000}, (), {("span lives", "request", "total")}),
        ({"idle": 7000}, ("--metric", "p90"), {("span lives", "request", "p90")}),
        ({"wait": 7000}, (), {("lock waits", "cart", "total")}),
        ({"flow": 7000}, (), {("flows", "job", "total")}),
        ({"allocations": 12, "queue": 5}, (), set()),
        ({"allocations": 12, "queue": 5}, ("--counter", "alloc*"), {("counter", "allocations", "peak")}),
        ({"allocations": 12, "queue": 5}, ("--name", "queue"), {("counter", "queue", "peak")}),
    ],
)
def test_lives_waits_flows_and_chosen_counters_are_gated(change, flags, failing):
    assert failures(server("old"), server("new", **change), *flags) == failing


def test_a_counter_that_no_run_has_is_refused():
    old = server("old")
    assert "'alocations'" in lapse("diff", old, old, "--fail-above", "5", "--counter", "alocations", status=2).stderr


@pytest.mark.parametrize("title", gate_shapes.TUNING)
def test_a_sample_of_the_benchmarks_shapes(title):
    for seed in range(3):
        old, rerun, slower = (
            gate_shapes.write(side, gate_shapes.TUNING[title], f"{seed} {side}", factor)
            for side, factor in (("old", 1), ("rerun", 1), ("slower", 1.2))
        )
        assert failures(old, slower) and not failures(old, rerun)
