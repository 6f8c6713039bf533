"""<lapse/recording.h>."""
from pathlib import Path

import pytest
from harness import counters, counts, info, marks, paths, problems, program, record, report, rows, run, sql

CONTROL = program("record_control")


def test_restart_moves_the_first_trace_aside_and_no_scope_spans_the_two():
    Path("taken").write_text("mine")
    run(CONTROL, "start_and_stop")
    assert Path("taken").read_text() == "mine"
    assert {name: (row["count"], row["open"]) for name, row in rows("trace.1.lapse").items()} == {
        "work": (2, 0),
        "across": (0, 1),
        "across too": (0, 1),
    }
    assert (paths("trace.lapse"), problems("trace.lapse")) == ({"work": 4}, {})


def test_options_of_a_later_release_are_taken_only_at_their_defaults():
    run(CONTROL, "later_options")
    assert counts("trace.lapse") == {"work": 1}


def test_pause_gives_true_ends_and_matches_every_pop():
    trace = record(CONTROL, "pause_inside_scopes")
    assert (paths(trace), problems(trace)) == ({"before": 1, "before;pushed before": 1, "work": 2}, {})


@pytest.mark.parametrize("clears", [False, True])
def test_lock_times_get_their_true_ends_and_a_correct_program_no_blame(clears):
    trace = record(CONTROL, "locks_across_edges", *["clear"] * clears)
    assert problems(trace) == {}
    assert sql(trace, "SELECT name, kind, open FROM locks ORDER BY 1, 2") == [
        ("awaited", "failed lock wait", 0),
        *([] if clears else [("cleared", "lock hold", 0), ("cleared", "lock wait", 0)]),
        ("held", "lock hold", 0),
        ("held", "lock wait", 0),
    ]


def test_edge_of_a_capture_range_splits_no_lock_time():
    trace = record(CONTROL, "lock_while_capture_range_flickers", flags=("--capture-range", "step"))
    [lock] = report(trace, "--view", "locks")["locks"]
    assert (lock["still_held"], lock["still_waiting"], problems(trace)) == (0, 0, {})


@pytest.mark.parametrize("how", ["clear", "exit"])
def test_capture_range_closes_when_its_scope_is_given_up(how):
    assert counts(record(CONTROL, "leave_capture_range", how, flags=("--capture-range", "step"))) == {
        "step": 1,
        "work": 1,
    }


def test_clear_forgets_events_totals_and_open_scopes():
    run(CONTROL, "clear_inside_scopes")
    assert (paths("snapshot.lapse"), counters("snapshot.lapse"), problems("snapshot.lapse")) == (
        {"work": 3},
        {"sum": 2},
        {},
    )


def test_any_call_may_come_while_other_threads_record():
    run(CONTROL, "from_another_thread")
    for number in range(12):
        snapshot = f"snapshot-{number}.lapse"
        assert problems(snapshot).keys() <= {"open_scopes", "overwritten_events"}
        assert marks(snapshot) == {"main": 1}
        assert counts(snapshot, "--thread", str(info(snapshot)["processes"][0]["pid"])) == {"work": 1000}


def test_thread_named_before_the_recording_keeps_its_name():
    run(CONTROL, "named_early")
    assert [thread["thread"] for thread in info("trace.lapse")["threads"]] == ["early bird"]
