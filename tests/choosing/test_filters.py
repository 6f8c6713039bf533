"""--exclude-name and --min-duration while recording.

A loaded machine can make any call long. So these tests use a limit of an hour, or add the kept calls to the counted."""
import subprocess
from pathlib import Path

import pytest
import written
from harness import (
    LAPSE,
    counters,
    counts,
    lapse,
    marks,
    paths,
    problems,
    program,
    qualified,
    record,
    report,
    rows,
    run,
)
from nvtx_guests import guest

CALLS = program("choosing_calls")
KINDS = "scope", "dynamic", "io/push", "io/styled", "io/range", "db/span", "leaf"
HOUR = "--min-duration", "1h"


def short_calls(trace, *flags):
    left_out = report(trace, *flags)["left_out"]
    by_name = {qualified(row): row["short_calls"] for row in left_out["names"]}
    assert sum(by_name.values()) == left_out["short_calls"]
    return by_name


def ended(trace):
    return {name: count for name, count in counts(trace).items() if count}


def all_calls(trace):
    kept, short = ended(trace), short_calls(trace)
    return {name: kept.get(name, 0) + short.get(name, 0) for name in {*kept, *short}}


def open_names(trace):
    return sorted(row["name"] for row in report(trace, "--view", "stacks")["stacks"])


@pytest.mark.parametrize("name", KINDS)
def test_excluded_name_is_gone_and_what_ran_inside_it_stays(name):
    trace = record(CALLS, "kinds", 5, flags=("--exclude-name", name))
    assert counts(trace) == {"all": 1, **{kind: 11 for kind in KINDS if kind != name}}
    assert problems(trace) == {}
    assert paths(trace) == paths(record(CALLS, "kinds", 5, trace="whole.lapse"), "--exclude-name", name)


def test_excluded_calls_time_is_its_parents_own():
    found = rows(record(CALLS, "kinds", 0, flags=("--exclude-name", "leaf")))
    assert found["db/span"]["self_ns"] == found["db/span"]["total_ns"] >= 25e6


@pytest.mark.parametrize("flags", [(), HOUR])
def test_thread_may_begin_with_excluded_calls(flags):
    trace = record(CALLS, "noise_first", flags=("--exclude-name", "noise", *flags))
    assert ((short_calls if flags else counts)(trace), problems(trace)) == (dict.fromkeys(KINDS, 3), {})


@pytest.mark.parametrize("flags", [("--exclude-name", "doze", "--exclude-name", "spin"), ("--min-duration", "190ms")])
def test_waits_and_samples_of_a_call_that_is_left_out_are_its_callers(flags):
    trace = record(CALLS, "hidden_work", flags=("--sample", *flags))
    outer = rows(trace)["outer"]
    assert outer["blocked_ns"] >= 50e6 and outer["cpu_ns"] >= 50e6
    if ended(trace) == {"outer": 1}:
        assert outer["self_cpu_ns"] == pytest.approx(outer["cpu_ns"], rel=0.05)
    assert report(trace, "--view", "functions", "--inside", "outer")["samples"] > 0


NAMES = [
    *[
        ("", name)
        for name in ("a", "ab", "a,b", "a\\b", "[a]", "é", "aéb", "\udcff", "x\udce2\udc82y", "db/query", "d")
    ],
    *[("db", name) for name in ("query", "a", "pxrInternal_v0_25__pxrReserved__::Stage::Open")],
    ("", "f(pxrInternal_v1::Path, pxrInternal_v1::Token)"),
    ("", "pxrInternal_x"),
    ("", "\udcef\udcbfpxrInternal_x::\udc95"),
]
PATTERNS = [
    ["a"],
    ["?"],
    ["a?b"],
    ["a,b", "a\\b"],
    ["[a]"],
    ["d*"],
    ["db/*"],
    ["*/a", "default/d"],
    ["*a*b"],
    ["x??y", "\udcfe"],
    ["Stage::*", "f(Path, Token)"],
    ["db/Stage::Open", "pxrInternal_?"],
    ["*::Open"],
]


def test_patterns_mean_what_they_do_when_reading():
    command = CALLS, "names", *[word for pair in NAMES for word in pair]
    whole = record(*command, trace="whole.lapse")
    for patterns in PATTERNS:
        flags = [f"--exclude-name={pattern}" for pattern in patterns]
        trace = record(*command, flags=flags)
        assert counts(trace) == marks(trace) == counts(whole, *flags), patterns
        assert len(counts(trace)) < len(NAMES), patterns


def test_names_past_the_budget_are_filtered_too():
    trace = record(CALLS, "endless_names", flags=("--exclude-name", "odd*", *HOUR))
    assert counts(trace) == {}
    assert short_calls(trace) == {f"even {i}": 1 for i in range(0, 40000, 2)}


def test_only_long_calls_are_kept_and_the_rest_are_counted():
    trace = record(CALLS, "kinds", 20000, flags=("--min-duration", "20ms"))
    assert all_calls(trace) == {"all": 1, **dict.fromkeys(KINDS, 40001)}
    assert all(row["count"] >= 1 and row["min_ns"] >= 20e6 for row in rows(trace).values())
    assert "all;scope;dynamic;push;styled;span;leaf" in paths(trace)
    assert problems(trace) == {}


def test_short_calls_take_no_room():
    whole = record(CALLS, "kinds", 20000, trace="whole.lapse")
    assert record(CALLS, "kinds", 20000, flags=(*HOUR, "--no-usage")).stat().st_size < whole.stat().st_size / 20


@pytest.mark.parametrize("flags", [(), ("--ring", "4M")])
def test_short_calls_that_hold_other_events_are_left_out_and_those_events_stay(flags):
    trace = record(CALLS, "entangled", 20000, flags=(*HOUR, *flags))
    assert counts(trace) == {}
    assert short_calls(trace) == {"holder": 20000, "first": 20000, "other/second": 20000, "handed": 1}
    assert (marks(trace), counters(trace), problems(trace)) == ({"seen": 20000}, {"items": 20000}, {})


def test_wrapped_ring_is_sound():
    trace = record(CALLS, "entangled", 20000, flags=(*HOUR, "--ring", "64K"))
    assert (ended(trace), counters(trace), list(problems(trace))) == ({}, {"items": 20000}, ["overwritten_events"])


@pytest.mark.parametrize("flags", [(), ("--ring", "16K")])
def test_kill_shows_all_that_was_open_and_keeps_the_counts(flags):
    trace = record(CALLS, "killed", flags=(*HOUR, *flags), status=137)
    assert open_names(trace) == open_names(record(CALLS, "killed", trace="whole.lapse", status=137))
    assert {"outer", "query", "inner"} <= set(open_names(trace))
    assert short_calls(trace) == {"short": 1001}


def test_hang_and_snapshot_show_all_that_is_open():
    environment = {"LAPSE_OUTPUT": "trace.lapse", "LAPSE_MIN_DURATION": "1h"}
    with subprocess.Popen([CALLS, "killed", "hang"], stdout=subprocess.PIPE, env=environment) as process:
        try:
            process.stdout.readline()
            for trace in "trace.lapse", "inside.lapse":
                assert {"outer", "query", "inner"} <= set(open_names(trace))
                assert short_calls(trace) == {"short": 1001}
        finally:
            process.kill()


def test_readers_never_see_what_is_being_taken_back_torn():
    command = [LAPSE, "record", "--min-duration", "1h", "--", CALLS, "churns"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        stacks = [(open_names(trace), problems(trace)) for trace in [*Path().glob("snapshot-*"), *["trace.lapse"] * 5]]
        process.stdin.close()
    assert len(stacks) == 10
    for names, found in stacks:
        assert set(found) <= {"open_scopes"} and len(names) == len(set(names)) and not {"odd", "even"} <= set(names)


def test_each_process_of_a_fork_has_its_own_counts():
    trace = record(CALLS, "forks", flags=HOUR)
    assert (short_calls(trace), problems(trace)) == ({"short": 1110, "parent": 1}, {})
    assert counts(record(CALLS, "forks", flags=("--exclude-name", "short"))) == {"parent": 1}


def test_capture_range_that_was_too_short_to_keep_is_not_said_to_be_missing():
    assert "wrote trace.lapse" in lapse("record", *HOUR, "-c", "phase", "--", CALLS, "overlapping_phase").stderr
    assert short_calls("trace.lapse") == {"phase": 1, "inner": 1}


def test_pause_and_capture_range_count_only_what_they_let_through():
    trace = record(CALLS, "pauses", flags=("--min-duration", "20ms"))
    assert all_calls(trace) == {"short": 1010, "across": 1, "phase": 1}
    assert rows(trace)["across"]["clipped"] == 1
    assert short_calls(record(CALLS, "pauses", flags=(*HOUR, "--capture-range", "phase"))) == {
        "short": 1000,
        "phase": 1,
    }
    assert counts(record(CALLS, "pauses", flags=("--exclude-name", "phase", "-c", "phase"))) == {"short": 1000}


def test_recursion_deeper_than_the_recorder_holds():
    trace = record(CALLS, "deep", flags=HOUR)
    assert (counts(trace), short_calls(trace), problems(trace)) == ({}, {"deep": 100000}, {})


def test_injected_nvtx_is_filtered_and_keeps_its_levels():
    trace = record(guest("brief"), flags=("--exclude-name", "step", "--exclude-name", "disk/*"))
    assert (counts(trace), problems(trace)) == ({"transfer": 1000, "read": 1000}, {})
    trace = record(guest("brief"), flags=("--min-duration", "20ms"))
    assert all_calls(trace) == dict.fromkeys(["step", "transfer", "disk/seek", "read"], 1000)
    assert set(paths(trace)) >= {"step;seek;read"} and all(row["min_ns"] >= 20e6 for row in rows(trace).values())


def test_options_hold_for_their_own_recording_alone():
    run(CALLS, "options", env={"LAPSE_EXCLUDE_NAMES": "range,dyn*"})
    assert (counts("1.lapse"), counters("1.lapse")) == ({"push": 10, "leaf": 10}, {"leaves": 1})
    assert (counts("2.lapse"), counters("2.lapse")) == (dict.fromkeys(["scope", "push", "styled", "db/span"], 10), {})
    assert counts("3.lapse") == dict.fromkeys(["scope", "push", "styled", "db/span", "leaf"], 10)
    assert (counts("4.lapse"), short_calls("4.lapse")) == ({}, {"push": 10, "leaf": 10})
    assert report("4.lapse")["left_out"]["excluded_names"] == ["range", "dyn*", "s*"]
    assert not any(problems(f"{number}.lapse") for number in range(1, 5))


@pytest.mark.parametrize("text, ns", [("1.5ms", 1500000), ("2µs", 2000), (".5s", 5 * 10**8), ("1min", 6 * 10**10)])
def test_variable_takes_what_the_flag_does(text, ns):
    run(CALLS, "deep", env={"LAPSE_OUTPUT": "trace.lapse", "LAPSE_MIN_DURATION": text})
    assert report("trace.lapse")["left_out"]["min_duration_ns"] == ns


def test_bad_values_are_refused():
    assert "with its unit" in lapse("record", "--min-duration", "50", "--", CALLS, "deep", status=2).stderr
    assert "needs a name" in lapse("record", "--exclude-name=", "--", CALLS, "deep", status=2).stderr
    for text in "50", "-1s", "ms", "1e30h":
        result = run(CALLS, "forks", env={"LAPSE_OUTPUT": "trace.lapse", "LAPSE_MIN_DURATION": text})
        assert "LAPSE_MIN_DURATION" in result.stderr and not Path("trace.lapse").exists()
    assert "--exclude-name lets through" in lapse("record", "--exclude-name=*", "--", CALLS, "forks").stderr


def test_reports_and_filtered_exports_say_what_was_left_out():
    trace = record(CALLS, "killed", flags=(*HOUR, "--exclude-name", "db/*"), status=137)
    lapse("export", trace, "--exclude-name", "inner", "-o", "part.lapse")
    for command in ("report", trace), ("report", trace, "--view", "tree"), ("info", trace), ("report", "part.lapse"):
        text = lapse(*command).stdout
        assert "left out the names that match 'db/*'" in text and "1001 of short" in text
    assert short_calls(trace, "--name", "outer") == {}
    assert "left_out" not in report(record(CALLS, "forks"))


def test_reader_draws_the_line_exactly_and_gives_the_time_to_the_parent():
    trace = written.Trace()
    process = trace.process()
    process.entries.append(written.entry(13, 100, ""))
    main = process.thread()
    main.begin(0, "outer").scope(0, 99, "under").scope(100, 200, "at")
    main.begin(300, "crossed").begin(350, "crossing").amend(355, 2, fields={"n": 1}).end(360, position=1).end(500)
    main.range_start(500, "brief", 1).range_end(599, 1).interval(600, "told", 10, 109).ended(700, "late", 600, 650)
    main.end(1000).begin(1000, "open")
    found = rows(trace.save())
    assert {name: row["self_ns"] for name, row in found.items() if row["count"]} == dict(
        outer=750, at=100, crossing=150
    )
    assert found["open"]["open"] == 1
    assert short_calls("trace.lapse") == dict.fromkeys(["under", "crossed", "brief", "told", "late"], 1)
    assert rows("trace.lapse", "--from", "190ns")["at"]["total_ns"] == 10
