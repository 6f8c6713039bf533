"""Traces for the page's tests. Each function returns a written.Trace, or the path of a recording."""
import written
from harness import program, record

MS = 10**6


def empty():
    trace = written.Trace("app")
    trace.process()
    return trace


def one_mark():
    trace = written.Trace("app")
    trace.process().thread().mark(5, "only")
    return trace


def crowd():
    trace = written.Trace("app")
    process = trace.process()
    for index in range(10000):
        process.thread(name=f"worker {index}").scope(0, 1000, "job")
    return trace


def wide():
    """A scope with 5,000 children of many sizes, and 6% of self time."""
    trace = written.Trace()
    thread = trace.process().thread().begin(0, "parent")
    for index in range(5000):
        thread.scope(thread.now, thread.now + 47 * (1 + index % 7), f"child {index}")
    thread.end(thread.now // 47 * 50).mark(thread.now, "done")
    return trace


def counting():
    """Between 10 n and 10 n + 10 ns, the level is n + 0.5."""
    trace = written.Trace()
    thread = trace.process().thread()
    for index in range(80000):
        thread.set(10 * index, "level", index + 0.5)
    return trace


def frames(lengths):
    trace = written.Trace()
    thread = trace.process().thread()
    for length in lengths:
        thread.scope(thread.now, thread.now + length, "frame")
    return trace


def hitch():
    """20 frames of 5 ms, but for the 11th, whose load sleeps 35 ms. The last draw waits 2 ms of its 4 for a core."""
    trace = written.Trace()
    thread = trace.process().thread().usage(0)
    for index in range(20):
        start, slept = thread.now, 35 * MS * (index == 10)
        thread.begin(start, "frame").begin(start, "load").usage(start + MS + slept, blocked=slept).end(thread.now)
        # As from the recorder, a reading with nothing to place has no gap.
        thread.begin(thread.now, "draw").mark(thread.now + 2 * MS, "drawn").usage(thread.now)
        thread.usage(thread.now + 2 * MS, preempted=2 * MS * (index == 19)).end(thread.now).end(thread.now)
    return trace


def steady(load_ns, last):
    """100 frames that draw for 4 ms and load, and then a scope of the given name."""
    trace = written.Trace()
    thread = trace.process().thread()
    for _ in range(100):
        thread.begin(thread.now, "frame").scope(thread.now, thread.now + 4 * MS, "draw")
        thread.scope(thread.now, thread.now + load_ns, "load").end(thread.now)
    thread.scope(thread.now, thread.now + MS, last)
    return trace


def hang():
    trace = written.Trace("app", signal=9)
    process = trace.process(finished=False)
    process.thread().begin(0, "run").scope(0, 11_200_000, "load").begin(11_200_000, "wait")
    process.thread().mark(3_000_000_000, "alive")
    return trace


def deep():
    return record(program("record_events"), "deep", 10000)


def large():
    return record(program("record_events"), "threads", 200000, 2)


def crash():
    return record(program("survival_death"), "by", "segv", status=139)


def engine():
    return record(program("viewer_engine"), 8)
