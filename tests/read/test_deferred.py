"""Events that are written after they happened are read as if they had been written at the time."""
import random

import pytest
import written
from harness import counters, counts, fields, lapse, paths, problems, report, rows, sql

SCOPES = "SELECT name, start_ns, end_ns, self_ns, depth FROM scopes ORDER BY start_ns, depth, name"
MARKS = "SELECT m.name, time_ns, s.name AS scope FROM marks m LEFT JOIN scopes s ON s.id = scope_id ORDER BY time_ns"


def one_thread(**options):
    trace = written.Trace()
    return trace, trace.process(**options).thread()


def program(seed):
    """The (time, what, name, start) of a random thread's events, at distinct times."""
    chance, events, stack = random.Random(seed), [], []
    for now in range(10, 6000, 10):
        if stack and (now > 5000 or chance.random() < 0.45):
            events.append((now, "end", *stack.pop()))
        elif now < 5000 and chance.random() < 0.8:
            stack.append((chance.choice(["live", "ended", "late"]) + str(chance.randrange(3)), now))
            events.append((now, "begin", *stack[-1]))
        else:
            events.append((now, "mark", chance.choice(["live", "late"]), now))
    assert not stack
    return events


def write(events, defers, path):
    trace = written.Trace()
    thread, batch = trace.process().thread(block_bytes=300), []
    for now, what, name, start in events:
        if not defers or name.startswith("live"):
            thread.end(now) if what == "end" else getattr(thread, what)(now, name)
        elif name.startswith("ended") and what == "end":
            thread.ended(now + 3, name, start, now)
        elif what != "begin":
            batch.append((name, start, now if what == "end" else None))
    random.Random(0).shuffle(batch)
    for each in batch:
        thread.deferred(7000, *each)
    return trace.save(path)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("flags", [(), ("--from", "2005ns", "--to", "3505ns"), ("--inside", "late1")])
def test_any_mixture_gives_what_live_events_would(seed, flags):
    live, mixed = (write(program(seed), defers, f"{defers}.lapse") for defers in (False, True))
    assert sql(mixed, SCOPES, *flags) == sql(live, SCOPES, *flags) != []
    assert sql(mixed, MARKS, *flags) == sql(live, MARKS, *flags)
    assert problems(mixed) == {}


@pytest.mark.parametrize("output", [("-o", "out.lapse"), ("-o", "out.lapse", "--name", "l*"), ("-o", "out.json")])
def test_exports_keep_the_nesting(output):
    trace = write(program(0), True, "trace.lapse")
    lapse("export", trace, *output)
    assert paths(output[1]) == paths(trace, *output[2:]) != {}


def test_equal_times_nest_in_the_order_that_the_writer_states():
    trace, main = one_thread()
    main.ended(20, "a-in", 10, 20).ended(20, "a-out", 10, 20).ended(30, "next", 20, 30)
    main.deferred(90, "b-out", 40, 50, parents_first=True).deferred(90, "b-in", 40, 50, parents_first=True)
    main.deferred(90, "first", 40).deferred(90, "last", 50)
    assert paths(trace.save()) == dict.fromkeys(["a-out", "a-out;a-in", "next", "b-out", "b-out;b-in"], 1)
    assert sql("trace.lapse", MARKS) == [("first", 40, "b-in"), ("last", 50, "b-in")]


def test_scopes_that_end_with_live_ones_do_not_cross_them():
    trace, main = one_thread()
    main.scope(10, 20, "live-out").ended(20, "in", 15, 20).scope(35, 40, "live-in").ended(40, "out", 30, 40)
    main.scope(40, 50, "after").ended(60, "last", 50, 60)
    assert paths(trace.save()) == dict.fromkeys(["live-out", "live-out;in", "out", "out;live-in", "after", "last"], 1)


def test_crossing_live_scopes_keeps_every_length_and_field():
    trace, main = one_thread()
    main.begin(0, "a").begin(10, "b").begin(30, "c").amend(45, 2, fields={"of": "a"}).end(50, 1).end(60).end(80)
    main.deferred(99, "x", 20, 70).deferred(99, "y", 40, 55)
    found = rows(trace.save())
    assert {name: row["total_ns"] for name, row in found.items()} == {"a": 80, "b": 40, "c": 30, "x": 50, "y": 15}
    assert sum(row["self_ns"] for row in found.values()) == 80
    assert fields("trace.lapse", "scopes", "a") == [("of", "a", "string")]


def test_one_that_crosses_another_is_an_interval_and_is_counted():
    trace, main = one_thread()
    main.deferred(99, "x", 10, 30).deferred(99, "y", 20, 40)
    assert sql(trace.save(), "SELECT name, kind, duration_ns FROM scopes") == [
        ("x", "scope", 20),
        ("y", "interval", 20),
    ]
    assert problems("trace.lapse") == {"overlapping_scopes": 1}


def test_tracks_and_other_threads():
    trace = written.Trace()
    process = trace.process()
    main, worker = process.thread(name="main"), process.thread(tid=7, name="worker")
    worker.scope(10, 50, "job")
    main.deferred(99, "step", 20, 30, tid=7).deferred(99, "gone", 20, 30, tid=8)
    main.deferred(99, "kernel", 20, 30, track="gpu").deferred(99, "graph", 10, 40, track="gpu")
    query = "SELECT s.name, t.name AS thread, tid, depth FROM scopes s JOIN threads t ON t.id = thread_id ORDER BY 1"
    assert sql(trace.save(), query) == [
        ("gone", "", 8, 0),
        ("graph", "gpu", 0, 0),
        ("job", "worker", 7, 0),
        ("kernel", "gpu", 0, 1),
        ("step", "worker", 7, 1),
    ]
    assert counts("trace.lapse", "--thread", "gpu") == {"graph": 1, "kernel": 1}


def test_samples_take_their_place_among_live_ones():
    trace, main = one_thread()
    main.set(10, "level", 1).add(30, "level", 10).deferred_sample(99, "level", 40, 100, is_delta=True)
    main.deferred_sample(99, "level", 20, 5)
    assert sql(trace.save(), "SELECT time_ns, value FROM counters") == [(10, 1), (20, 5), (30, 15), (40, 115)]
    assert counters("trace.lapse", "--from", "35ns") == {"level": 115}


def test_the_trace_reaches_from_the_earliest_to_the_latest():
    trace, main = one_thread(samples=((0, 5000, written.WALL_NS),))
    main.scope(10, 20, "live").deferred(30, "early", 4000, 5100).deferred(30, "future", 6000, 6500)
    assert sql(trace.save(), SCOPES) == [
        ("early", 0, 1100, 1090, 0),
        ("live", 1010, 1020, 10, 1),
        ("future", 2000, 2500, 500, 0),
    ]


def test_monotonic_time_follows_a_counter_that_drifts_from_it():
    second = 10**9
    trace, main = one_thread(clock=2, samples=((0, 0, written.WALL_NS), (second + 10**5, second, 0)))
    main.scope(second + 10**5 - 50, second + 10**5, "live").deferred(2 * second, "late", second - 30, second - 20)
    assert paths(trace.save()) == {"live": 1, "live;late": 1}


def test_impossible_times_are_counted():
    trace, main = one_thread()
    main.deferred(10, "far", 1 << 62, 1 << 63).deferred(10, "long", 0, (1 << 64) - 1).deferred(10, "sound", 0, 5)
    assert counts(trace.save()) == {"sound": 1} and problems("trace.lapse") == {"dropped_events": 2}


def test_more_than_is_held_in_memory_is_sorted_with_its_fields():
    trace, main = one_thread()
    count = 90_000
    for i in range(count):
        main.ended(10 * i + 9, "leaf", 10 * i + 1, 10 * i + 8, **({"fields": {"n": "x" * 999}} if i % 16 == 0 else {}))
    main.ended(10 * count, "root", 0, 10 * count, fields={"last": "field"})
    found = {row["name"]: (row["count"], row["self_ns"]) for row in report(trace.save())["scopes"]}
    assert found == {"root": (1, 3 * count), "leaf": (count, 7 * count)}
    query = "SELECT key, count(*), min(length(value)) FROM fields GROUP BY key"
    assert sql("trace.lapse", query) == [("last", 1, 5), ("n", count // 16, 999)]
    failed = lapse("report", "trace.lapse", env={"TMPDIR": "/nonexistent"}, status=2)
    assert "temporary" in failed.stderr


@pytest.mark.parametrize("finished", [False, True])
def test_stacks_say_that_an_unfinished_process_may_have_had_such_scopes_open(finished):
    trace, thread = one_thread(finished=finished)
    thread.ended(20, "static", 10, 20)
    text = lapse("report", trace.save(), "--view", "stacks").stdout
    assert ("can't be seen open" in text, "No thread had anything open" in text) == (not finished, finished)
