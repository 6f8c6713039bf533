"""Lanes are joined into the same events however they are decoded, and in whatever order scopes end."""
import random
from pathlib import Path

import pytest
import written
from harness import lapse, report, sql


def random_trace(streams, out_of_order):
    """Returns it with the (start, length, self time) of each scope, worked out with a plain list for each thread."""
    dice = random.Random(streams)
    trace = written.Trace()
    processes = [trace.process(pid=10, key=7) for _ in range(streams)]
    lanes = [process.thread(tid=10 + tid, block_bytes=14000) for process in processes for tid in range(2)]
    stacks, last, ended, now = {10: [], 11: []}, {10: 0, 11: 0}, [], 0
    for lane in (lane for _ in range(400) for lane in [dice.choice(lanes)] * dice.choice([1, 300])):
        now += dice.choice([1, 7, 90, 20000])
        stack = stacks[lane.tid]
        if stack:
            stack[-1]["self"] += now - last[lane.tid]
        last[lane.tid] = now
        own = [scope for scope in stack if scope["lane"] is lane]
        if dice.random() < 0.01:
            lane.add(now, "count", 1)
        elif not own or (len(own) < 40 and dice.random() < 0.5):
            lane.begin(now, f"name {dice.randrange(100)}")
            stack.append({"lane": lane, "start": now, "self": 0})
        else:
            position = dice.randrange(len(own)) if dice.random() < out_of_order else 0
            lane.end(now, position)
            stack.remove(scope := own[-1 - position])
            ended.append((scope["start"], now - scope["start"], scope["self"]))
    return trace.save(), sorted(ended)


@pytest.mark.parametrize("streams, out_of_order", [(1, 0), (1, 0.5), (2, 0.02)])
def test_scopes_match_a_plain_model(streams, out_of_order):
    path, expected = random_trace(streams, out_of_order)
    query = "select start_ns, duration_ns, self_ns from scopes where not open order by 1"
    assert [tuple(row.values() if isinstance(row, dict) else row) for row in sql(path, query)] == expected
    # A summary takes whole scopes in bulk, unless there is a filter.
    rows = report(path)["scopes"]
    assert rows == report(path, "--name", "*")["scopes"]
    assert sum(row["self_ns"] for row in rows) == sum(scope[2] for scope in expected)


def test_results_are_the_same_with_any_number_of_threads():
    path, _ = random_trace(2, 0.02)
    results = set()
    for threads in "1", "2", "64":
        env = {"LAPSE_READER_THREADS": threads}
        lapse("export", path, "-o", f"{threads}.lapse", env=env)
        lapse("export", f"{threads}.lapse", "-o", f"{threads}.json", env=env)
        results.add((lapse("report", path, "--format", "json", env=env).stdout, Path(f"{threads}.json").read_text()))
    assert len(results) == 1
