"""Events that are dropped one by one leave a gap, as lost blocks do."""
import signal

import pytest
from harness import counts, lapse, problems, program, record, report, rows, run, sql, unsanitized

DROPS = program("gaps_drops")
MS = 10**6


@unsanitized
@pytest.mark.parametrize("flags", [(), ("--ring", "1M")])
def test_time_in_a_handler_whose_events_were_dropped_is_nobodys(flags):
    trace = record(DROPS, "handler", flags=flags)
    lapse("export", trace, "--to", "1000s", "-o", "filtered.lapse")
    assert problems(trace) == {"dropped_events": 1}
    for each in (trace, "filtered.lapse"):
        found = rows(each)
        assert {name: row["clipped"] for name, row in found.items()} == dict(before=0, around=1, bystander=0, after=0)
        assert found["around"]["total_ns"] - found["around"]["self_ns"] >= 20 * MS
        assert found["bystander"]["self_ns"] == found["bystander"]["total_ns"]


@unsanitized
def test_drop_just_before_a_kill_is_a_loss_to_the_end():
    trace = record(DROPS, "handler", "kill", status=128 + signal.SIGKILL)
    assert sql(trace, "SELECT kind, thread_id, end_ns FROM gaps") == [("loss", None, None)]
    assert rows(trace)["before"]["clipped"] == 0


@pytest.mark.parametrize("recovers", [(), ("recovers",)])
def test_turn_of_a_thread_with_no_chunk_is_not_idle_time(recovers):
    run(DROPS, "no_chunk", *recovers, env={"LAPSE_OUTPUT": "trace.lapse"})
    lapse("export", "-o", "packed.lapse")
    for trace in ("trace.lapse", "packed.lapse"):
        spans = {row["name"]: row for row in report(trace, "--view", "spans")["spans"]}
        assert {name: row["clipped"] for name, row in spans.items()} == dict(
            earlier=0, request=1, afterwards=int(not recovers)
        )
        assert spans["request"]["lifetime_ns"] - spans["request"]["idle_ns"] >= 20 * MS


def test_span_made_in_a_pause_has_its_later_turns():
    trace = record(DROPS, "span_made_in_pause", env={"LAPSE_FILTER": "info,muted=off"})
    assert counts(trace) == {"outer": 1, "t/request": 3, "t/child": 3}
    assert problems(trace) == {}
