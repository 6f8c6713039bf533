"""On a recording with forks and pauses, each filter gives just what the whole trace says that it should."""
import re

import pytest
from harness import info, lapse, problems, program, record, report, sql

TABLES = {
    "scopes": "kind, end_ns, duration_ns, self_ns, open, clipped",
    "spans": "'span', end_ns, duration_ns, busy_ns, open, clipped",
    "locks": "kind, end_ns, duration_ns, 0, open, clipped",
}


def calls(*arguments, where="1"):
    """Rows that start with the name, the kernel's id of the thread and the start."""
    query = " UNION ALL ".join(
        f"SELECT t.name AS name, tid, start_ns, {columns} FROM {table} t JOIN threads ON threads.id = thread_id"
        f" WHERE {where}"
        for table, columns in TABLES.items()
    )
    return sorted(sql(arguments[0], query, *arguments[1:]), key=str)


@pytest.fixture(params=[(), ("--ring", "1M")], ids=["whole", "ring"])
def trace(request):
    return record(program("gaps_forks"), "server", flags=request.param)


def test_filters_that_choose_change_no_figure(trace):
    whole = calls(trace)
    assert problems(trace) == {} and len({row[1] for row in whole}) == 3 and any(row[-1] for row in whole)
    assert calls(trace, "--exclude-name", "request*") == [row for row in whole if not row[0].startswith("request")]
    assert calls(trace, "--longer-than", "300us") == calls(trace, where="duration_ns > 300000")
    odd = calls(trace, where="t.id IN (SELECT owner_id FROM fields WHERE key = 'odd' AND value = 1)")
    assert calls(trace, "--where", "odd=1") == odd != []
    renamed = sorted(((re.sub(r" \d+", "", row[0]), *row[1:]) for row in whole), key=str)
    assert calls(trace, "--rename", " [0-9]+=>") == renamed
    assert (
        report(trace, "--view", "counters", "--rename", "x=>y")["counters"]
        == report(trace, "--view", "counters")["counters"]
    )


def test_last_is_a_window_and_combines_with_the_others(trace):
    whole = calls(trace)
    length_ns = info(trace)["duration_ns"]
    starts = sorted(row[2] for row in whole)
    # Chosen by the calls, since a process may take longer to exit than to make them all.
    for start_ns in (starts[len(starts) * 6 // 7], starts[len(starts) // 2]):
        last_ns = length_ns - start_ns + 100
        window = calls(trace, "--from", f"{length_ns - last_ns}ns")
        assert calls(trace, "--last", f"{last_ns}ns") == window != []
        long = {(row[1], row[3], row[4]) for row in whole if row[5] > 300_000}
        chosen = calls(trace, "--last", f"{last_ns}ns", "--longer-than", "300us", "--rename", "x=>y")
        assert chosen == [row for row in window if (row[1], row[3], row[4]) in long]


def test_align_moves_children_and_pauses_with_their_parent(trace):
    other = record(program("gaps_forks"), "server", trace="other.lapse")
    lapse("export", trace, other, "--align", "ready", "-o", "aligned.lapse")
    assert len(sql("aligned.lapse", "SELECT DISTINCT time_ns FROM marks WHERE name = 'ready'")) == 1

    def figures(rows):
        return sorted(((row[0], row[1], row[3], *row[5:]) for row in rows), key=str)

    apart = figures(calls(trace) + calls(other))
    assert figures(calls(trace, "--align", "ready", other)) == apart
    query = "SELECT name, duration_ns, self_ns, clipped FROM scopes ORDER BY 1, 2, 3"
    assert sql("aligned.lapse", query) == sql(trace, query, other)
