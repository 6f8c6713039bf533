"""Perfetto's protobuf traces, checked against Perfetto's own trace processor."""
import gzip
import json
from pathlib import Path

import pytest
from building import need
from harness import (
    counters,
    counts,
    fields,
    info,
    isolated,
    lapse,
    marks,
    paths,
    perfetto,
    problems,
    report,
    rows,
    run,
    sql,
    unsanitized,
)
from packets import (
    BEGIN,
    BOOTTIME,
    CLEARS_STATE,
    COUNTER,
    END,
    INSTANT,
    MONOTONIC,
    NEEDS_STATE,
    STATE,
    Fixed,
    deflated,
    event,
    message,
    process,
    scope,
    sdk_trace,
    snapshot,
    thread,
    trace,
    track,
)

THREAD = process(1, 10, "game"), thread(2, 10, 11, "render")
SLICES = """SELECT name, start_ns, duration_ns FROM scopes WHERE duration_ns IS NOT NULL
            UNION ALL SELECT name, time_ns, 0 FROM marks"""


def save(content):
    Path("trace.pftrace").write_bytes(content)
    return "trace.pftrace"


def from_first(slices):
    first = min(int(start) for _, start, _ in slices)
    return sorted((name, int(start) - first, int(length)) for name, start, length in slices)


def check_slices(path):
    assert from_first(sql(path, SLICES)) == from_first(perfetto(path, "SELECT name, ts, dur FROM slice WHERE dur >= 0"))


def zstd_frame(data):
    """One block, stored as it is."""
    return b"\x28\xb5\x2f\xfd\xa0" + len(data).to_bytes(4, "little") + (len(data) << 3 | 1).to_bytes(3, "little") + data


@pytest.mark.parametrize(
    "content",
    [
        trace(*sdk_trace()),
        gzip.compress(trace(*sdk_trace())),
        trace(deflated(*sdk_trace()[:6]), deflated(*sdk_trace()[6:])),
        trace({133: zstd_frame(trace(*sdk_trace()))}),
    ],
    ids=["plain", "gzip", "deflated", "zstd"],
)
def test_interned_texts_defaults_and_incremental_times(content):
    path = save(content)
    assert sql(path, "SELECT name, start_ns, duration_ns, category, file, line FROM scopes ORDER BY 2") == [
        ("frame", 0, 100000, "gfx", "game.cc", 12),
        ("draw", 10000, 20000, "gfx", None, None),
    ]
    assert sql(path, "SELECT name, time_ns FROM marks") == [("vsync", 45000)]
    assert (fields(path, "scopes", "frame"), counters(path), problems(path)) == ([("level", "cave", "string")], {}, {})
    assert counts(path, "--process", "game", "--thread", "render") == {"frame": 1, "draw": 1}
    assert info(path)["start_unix_ns"] == 1_700_000_000 * 10**9 + 4_000_000


def two_clocks():
    return trace(
        *THREAD,
        snapshot((BOOTTIME, 1000), (MONOTONIC, 100)),
        snapshot((BOOTTIME, 9000), (MONOTONIC, 200)),
        snapshot((MONOTONIC, 100), (200, 50_000)),
        *scope(1000, 1010, 2, "boot"),
        *({**packet, 58: MONOTONIC} for packet in scope(150, 250, 2, "across a suspend")),
        *({**packet, 58: 200} for packet in scope(50_020, 50_030, 2, "custom")),
    )


def tracks():
    return trace(
        *scope(0, 100, 2, "described later"),
        *THREAD,
        track(3, "queue", parent=1),
        track(4, parent=1),
        event(10, BEGIN, 3, "batch"),
        *scope(20, 30, 3, "job"),
        event(50, END, 3),
        event(10, BEGIN, 4, "request", {22: ["net"]}),
        *scope(90, 110, 4, "body"),
        event(120, END, 4),
        event(60, INSTANT, None, "global"),
    )


def tied():
    """The end at 50 is written long after its begin, and belongs to that."""
    return trace(
        *THREAD,
        event(0, BEGIN, 2, "outer"),
        event(50, BEGIN, 2, "empty"),
        *scope(10, 20, 2, "late"),
        event(50, END, 2),
        event(90, END, 2),
    )


def legacy():
    def old(step_us, phase, name, more={}):
        return {11: {1: step_us, 23: name, 22: ["c"], 6: {2: ord(phase), **more}}, **NEEDS_STATE}

    return trace(
        {44: {1: 10, 2: 11, 5: "old", 6: 1000}, **CLEARS_STATE},
        old(0, "B", "outer"),
        old(1, "X", "inner", {3: 2}),
        old(1, "b", "async", {6: 9}),
        old(3, "E", "outer"),
        old(4, "e", "async", {6: 9}),
    )


def test_times_follow_the_snapshots():
    expected = [("across a suspend", 50, 8000), ("boot", 0, 10), ("custom", 20, 10)]
    assert from_first(sql(save(two_clocks()), SLICES)) == expected


def test_named_track_is_a_thread_and_an_unnamed_one_holds_ranges():
    path = save(tracks())
    assert sql(path, "SELECT name, kind, duration_ns FROM scopes ORDER BY 1") == [
        ("batch", "scope", 40),
        ("body", "range", 20),
        ("described later", "scope", 100),
        ("job", "scope", 10),
        ("request", "range", 110),
    ]
    assert paths(path, "--process", "game", "--thread", "queue") == {"batch": 1, "batch;job": 1}
    assert (marks(path), problems(path)) == ({"global": 1}, {})


def test_legacy_events_and_times():
    path = save(legacy())
    assert from_first(sql(path, SLICES)) == [("async", 2000, 7000), ("inner", 1000, 2000), ("outer", 0, 5000)]
    assert (paths(path, "--thread", "old")["outer;inner"], problems(path)) == (1, {})


@unsanitized
@pytest.mark.parametrize(
    "content", [trace(deflated(*sdk_trace())), two_clocks(), tracks(), legacy(), tied()], ids=range(5)
)
def test_slices_are_those_of_the_trace_processor(content):
    check_slices(save(content))


def sampled():
    return trace(
        {**THREAD[0], **CLEARS_STATE},
        THREAD[1],
        track(3, "level", 1, counter={}),
        track(4, "bytes", 1, counter={4: 1024, 5: True}),
        event(0, COUNTER, 3, more={30: -2}),
        event(1, COUNTER, 4, more={30: 3}),
        event(2, INSTANT, 2, "both", {31: [4], 12: [1], 45: [3], 46: [0.5]}),
        CLEARS_STATE,
        event(3, COUNTER, 4, more={30: 2}),
    )


SAMPLES = [("bytes", 1, 3072), ("bytes", 2, 4096), ("bytes", 3, 2048), ("level", 0, -2), ("level", 2, 0.5)]


def test_counters():
    assert sql(save(sampled()), "SELECT name, time_ns, value FROM counters ORDER BY 1, 2") == SAMPLES


def linked():
    return trace(
        *THREAD,
        thread(3, 10, 12, "worker"),
        *scope(0, 10, 2, "post", {47: [Fixed(7)]}),
        event(0, INSTANT, 2, "inside"),
        *scope(20, 30, 3, "relay", {47: [Fixed(7)]}),
        *scope(40, 50, 2, "done", {48: [Fixed(7)]}),
        *scope(60, 70, 2, "again", {47: [Fixed(7)]}),
        *scope(90, 95, 3, "last", {47: [Fixed(7)]}),
    )


def test_flows_end_where_they_are_told_to_or_at_their_last_point():
    path = save(linked())
    assert {row["name"]: (row["count"], row["max_ns"]) for row in report(path, "--view", "flows")["flows"]} == {
        "post": (1, 40),
        "again": (1, 30),
    }
    assert problems(path) == {}


@unsanitized
def test_counters_and_arrows_are_those_of_the_trace_processor():
    query = "SELECT name, ts, value FROM counter JOIN counter_track ON track_id = counter_track.id ORDER BY 1, 2"
    assert [(name, int(time), float(value)) for name, time, value in perfetto(save(sampled()), query)] == SAMPLES
    query = (
        "SELECT a.name, b.name FROM flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in ORDER BY 1"
    )
    lapse("export", save(linked()), "-o", "copy.json")
    arrows = [["again", "last"], ["post", "relay"], ["relay", "done"]]
    assert perfetto("trace.pftrace", query) == perfetto("copy.json", query) == arrows


def test_annotations():
    deep = {4: 1}
    for _ in range(100):
        deep = {12: [message(deep)]}
    annotations = [
        {10: "truth", 2: True},
        {10: "huge", 3: 2**64 - 1},
        {10: "real", 5: 0.5},
        {10: "pointer", 7: 255},
        {10: "size", 11: [{10: "x", 4: -1}, {10: "dims", 12: [{4: 8}, {6: "a"}, {5: 0.1}]}]},
        {10: "old", 8: {1: 1, 2: ["key"], 3: [{8: "value"}]}},
        {10: "deep", **deep},
    ]
    path = save(
        trace(*THREAD, event(0, BEGIN, 2, "call", {4: annotations}), event(1, END, 2, more={4: [{10: "late", 4: 1}]}))
    )
    assert [(key, str(value)) for key, value, _ in fields(path, "scopes", "call")] == [
        ("truth", "1"),
        ("huge", str(2**64 - 1)),
        ("real", "0.5"),
        ("pointer", "0xff"),
        ("size.x", "-1"),
        ("size.dims", '[8,"a",0.1]'),
        ("old.key", "value"),
        ("deep", "[" * 16 + "null" + "]" * 16),
        ("late", "1"),
    ]
    assert problems(path) == {"bad_attributes": 1}


def test_events_whose_state_was_lost_are_counted_and_not_misnamed():
    packets = sdk_trace()
    packets[6] = {**packets[6], 42: True}
    path = save(trace(*packets))
    assert (counts(path), marks(path), problems(path)) == ({"frame": 1}, {"vsync": 1}, {"dropped_events": 3})


def test_cut_or_damaged_file_keeps_every_whole_packet():
    whole = trace(*THREAD, *scope(0, 10, 2, "first"))
    assert (counts(save((whole + whole)[: len(whole) + 5])), problems("trace.pftrace")) == (
        {"first": 1},
        {"cut_files": 1},
    )
    path = save(whole + message({1: b"\xff"}) + trace({50: b"not deflated"}, *scope(20, 30, 2, "second")))
    assert (counts(path), problems(path)) == ({"first": 1, "second": 1}, {"malformed_events": 2})


def test_trace_of_kernel_events_alone_is_named():
    assert "no track events" in lapse("report", save(trace({1: {1: 0}})), status=2).stderr


def test_json_that_starts_like_a_packet_is_json():
    assert counts(save(b"\n" + json.dumps([{"ph": "X", "name": "a" * 200, "ts": 0, "dur": 1}]).encode())) == {
        "a" * 200: 1
    }


@unsanitized
def test_fresh_chromium_trace():
    need("chromium")
    run(
        *isolated(),
        *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=profile"),
        *(
            "--trace-startup=toplevel,toplevel.flow,loading,renderer",
            "--trace-startup-format=proto",
            "--trace-startup-duration=60",
        ),
        *(f"--trace-startup-file={Path('chromium.pftrace').resolve()}", "--dump-dom", "about:blank"),
    )
    query = "SELECT count(*), sum(dur) FROM slice WHERE name = 'ThreadPool_RunTask' AND dur >= 0 AND depth = 0"
    [[count, total]] = perfetto("chromium.pftrace", query)
    row = rows("chromium.pftrace")["ThreadPool_RunTask"]
    assert (row["count"], row["total_ns"]) == (int(count), int(total)) and row["count"] > 10
    assert lapse("report", "chromium.pftrace").stderr == ""


@pytest.mark.parametrize("is_session", [True, False])
def test_what_a_session_cut_is_no_problem(is_session):
    ending_flow = {48: Fixed(7)}
    packets = [thread(1, 10, 10, "main"), event(5, END, 1), *scope(10, 20, 1, "whole", ending_flow)]
    Path("cut.pftrace").write_bytes(trace(*[{33: b""}] * is_session, *packets, event(30, BEGIN, 1, "unended")))
    assert {name: (row["count"], row["open"]) for name, row in rows("cut.pftrace").items()} == {
        "whole": (1, 0),
        "unended": (0, 1),
    }
    assert problems("cut.pftrace") == (
        {} if is_session else {"unmatched_ends": 1, "unknown_flows": 1, "open_scopes": 1}
    )


def test_state_lasts_until_its_tracks_next():
    changes = [(10, "buffering"), (30, "playing"), (100, None), (110, None), (200, "playing"), (205, None)]
    packets = [
        process(1, 10, "player"),
        track(2, "playback", 1),
        *(event(time, STATE, 2, name) for time, name in changes),
    ]
    Path("states.pftrace").write_bytes(trace(*packets))
    assert {name: (row["count"], row["total_ns"]) for name, row in rows("states.pftrace").items()} == {
        "buffering": (1, 20),
        "playing": (2, 75),
    }
    assert problems("states.pftrace") == {}
