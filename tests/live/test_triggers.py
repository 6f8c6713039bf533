"""`lapse record --snapshot-when` saves the ring at the moments that its rules name, and at no others."""
from pathlib import Path

import pytest
import written
from harness import BUILD, counts, info, lapse, marks, program, qualified, report
from nvtx_guests import guest
from waiting import wait_until

RING = ("--ring", "1M")


def when(*rules):
    return [word for rule in rules for word in ("--snapshot-when", rule)]


def snapshots(stem="trace"):
    return sorted(int(path.name.split("-")[1].split(".")[0]) for path in Path().glob(f"{stem}.snapshot-*.lapse"))


def await_snapshot(number):
    path = Path(f"trace.snapshot-{number}.lapse")
    wait_until(path.exists)
    return path


def cause(number=1):
    (trigger,) = info(f"trace.snapshot-{number}.lapse")["triggers"]
    return trigger


@pytest.mark.parametrize(
    "opening, closing, name",
    [("begin request", "end", "request"), ("start request", "stop", "request"), ("span", "close", "session")],
)
def test_hang_is_caught_while_it_hangs_and_only_once(puppet, opening, closing, name):
    run = puppet(*RING, *when(f"{name}>50ms"))
    run.do("calls before 100", opening)
    snapshot = await_snapshot(1)
    trigger = cause()
    assert (trigger["rule"], trigger["name"], trigger["state"]) == (f"{name}>50ms", name, "open")
    assert trigger["duration_ns"] >= 50e6 and trigger["pid"] == trigger["tid"] == info(snapshot)["processes"][0]["pid"]
    assert counts(snapshot, "--to", f"{trigger['start_ns'] + 100}ns")["before"] == 100
    assert counts(snapshot, "--from", f"{trigger['start_ns'] + 100}ns").get("before", 0) == 0
    assert name in lapse("report", snapshot, "--view", "stacks").stdout
    assert f"Saved by the rule '{name}>50ms'" in lapse("report", snapshot).stdout
    run.do(*(["sleep 1100"] if closing == "end" else []), closing)
    assert "wrote trace.snapshot-1.lapse" in run.finish()
    assert snapshots() == [1] and info("trace.lapse")["triggers"] == []


@pytest.mark.parametrize("opening, name", [("begin request", "request"), ("start io", "io"), ("span", "session")])
def test_hang_is_caught_once_though_its_begin_is_held_back(puppet, opening, name):
    run = puppet(*RING, *when(f"{name}>50ms"), "--min-duration", "1h", "--no-usage")
    run.do("begin outer", "calls before 100", opening)
    snapshot = await_snapshot(1)
    assert (cause()["name"], cause()["state"]) == (name, "open")
    assert name in lapse("report", snapshot, "--view", "stacks").stdout
    run.do("sleep 1100", "marks commits", "sleep 60")
    run.finish()
    assert snapshots() == [1]


def test_rules_pass_over_what_the_filters_leave_out(puppet):
    flags = "--min-duration", "1h", "--exclude-name", "noise"
    run = puppet(*RING, *when("request>1min", "noise>0", "alarm"), *flags)
    run.do("calls request 1000", "begin noise", "sleep 50", "end")
    for batch in range(4):  # each adds blocks of counts among those of names
        run.do(f"unique name{batch}- 600", "sleep 30")
    run.do("marks alarm")
    said = run.finish()
    assert snapshots() == [1] and cause()["name"] == "alarm"
    assert "'noise>0' could never fire" in said and "'request" not in said


def test_calls_within_their_limit_save_nothing(puppet):
    run = puppet(*RING, *when("request>1h"))
    run.do("calls request 1000", "begin other", "sleep 30", "end")
    assert "snapshot" not in run.finish() and snapshots() == []


def test_burst_makes_one_snapshot_and_a_later_one_another(puppet):
    run = puppet(*RING, *when("alarm"))
    run.do("marks alarm 1000")
    await_snapshot(1)
    run.do("sleep 1500", "marks alarm 1000")
    run.finish()
    assert snapshots() == [1, 2] and marks("trace.snapshot-2.lapse")["alarm"] > 1000
    assert (cause()["state"], cause()["duration_ns"]) == ("mark", None)


def test_snapshot_after_adds_what_follows_even_if_the_program_is_killed(puppet):
    run = puppet(*RING, *when("alarm", "slow>0"), "--snapshot-after", "1h")
    run.do("marks alarm", "sleep 50", "calls later 7", "calls slow", "die")
    run.finish(status=137)
    assert snapshots() == [1] and counts("trace.snapshot-1.lapse") == {"later": 7, "slow": 1}
    assert [trigger["rule"] for trigger in info("trace.snapshot-1.lapse")["triggers"]] == ["alarm", "slow>0"]


def test_first_and_latest_snapshots_are_kept_and_move_with_their_trace(puppet):
    names = "abcde"
    run = puppet(*RING, *when(*names), "--snapshot-keep", "3")
    for number, name in enumerate(names, 1):
        run.do(f"marks {name}")
        await_snapshot(number)
    assert "2 older snapshot(s) were removed" in run.finish()
    assert [cause(number)["name"] for number in snapshots()] == ["a", "d", "e"]
    puppet(*RING).finish()
    assert (snapshots(), snapshots("trace.1")) == ([], [1, 4, 5])


def test_second_rule_for_a_name_fires_too(puppet):
    run = puppet(*RING, *when("req*>10ms", "request>500ms"))
    run.do("begin request")
    wait_until(
        lambda: any(t["rule"] == "request>500ms" for n in snapshots() for t in info(await_snapshot(n))["triggers"])
    )
    run.finish()
    assert sum(len(info(await_snapshot(number))["triggers"]) for number in snapshots()) == 2


def test_forked_child_sets_off_a_rule_however_briefly_it_lives(puppet):
    run = puppet(*RING, *when("job>1ms"))
    run.do("calls parent", "fork job 2")
    run.finish()
    assert cause()["pid"] == info("trace.lapse")["processes"][1]["pid"]


@pytest.mark.parametrize("opening", ["begin request", "start request"])
def test_hang_is_caught_in_a_ring_that_wraps_fast(puppet, opening):
    run = puppet("--ring", "16K", *when("request>100ms"))
    run.do("flood noise", "calls noise 20000", opening, "calls noise 20000")
    assert "request" in lapse("report", await_snapshot(1), "--view", "stacks").stdout
    run.do("die")
    assert "before the rules saw them" in run.finish(status=137)


def test_calls_whose_ends_were_overwritten_are_no_hang(puppet):
    run = puppet("--ring", "16K", *when("request>2s"))
    run.do("begin request", "start request", "sleep 30", "stop", "end", "ranges request 10000", "calls noise 100000")
    run.do("sleep 2100")
    run.finish()
    assert snapshots() == []


def test_rules_see_only_what_is_recorded(puppet):
    run = puppet(*RING, *when("paused", "outside", "inside"), "--capture-range", "step")
    run.do("marks outside", "begin step", "pause", "marks paused", "resume", "marks inside", "end")
    run.finish()
    assert snapshots() == [1] and cause()["name"] == "inside"


def test_nvtx_ranges_and_marks_set_off_rules_in_the_domains_that_are_recorded():
    rules = when("engine/frame>0", "clean-up>0", "disk/done", "net/done")
    flags = (*RING, *rules, "--snapshot-after", "1h", "--exclude-domain", "net")
    assert "'net/done'" in lapse("record", *flags, "--", guest("phases")).stderr
    found = [qualified(trigger) for trigger in info("trace.snapshot-1.lapse")["triggers"]]
    assert sorted(found) == ["clean-up", "disk/done", "engine/frame"]


def test_snapshot_has_the_samples_up_to_its_cause(puppet):
    run = puppet(*RING, *when("alarm"), "--sample")
    run.do("begin busy", "burn 100", "end")
    busy = "--view", "functions", "--inside", "busy"
    wait_until(lambda: report("trace.lapse", *busy)["samples"])  # the first wait for libc's DWARF to be read
    run.do("marks alarm")
    snapshot = await_snapshot(1)
    run.finish()
    assert report(snapshot, *busy)["samples"] > 0


def test_each_rank_watches_its_own_process(puppet, monkeypatch):
    monkeypatch.setenv("LAPSE_RUN", "shared")
    monkeypatch.setenv("WORLD_SIZE", "2")
    ranks = []
    for rank in "01":
        monkeypatch.setenv("RANK", rank)
        ranks.append(puppet(*RING, *when("alarm")))
    ranks[0].do("calls first")
    ranks[1].do("marks alarm")
    assert counts(await_snapshot(1)) == {"first": 1}
    for rank in ranks:
        rank.finish()
    assert snapshots() == [1]


def test_server_example_can_be_read_after_its_ring_has_wrapped():
    flags = ("--ring", "256K", *when("request>0"), "--snapshot-after", "1h")
    lapse("record", *flags, "--", BUILD / "examples/server", 10000, 0, 1)
    assert counts("trace.snapshot-1.lapse") == counts("trace.lapse") and cause()["domain"] == "server"


def test_snapshot_that_cannot_be_saved_is_reported_and_harms_nothing(puppet, monkeypatch):
    monkeypatch.setenv("TMPDIR", "absent")
    run = puppet(*RING, *when("alarm"))
    run.do("marks alarm")
    wait_until(lambda: "no snapshot was saved" in Path("stderr").read_text())
    run.do("calls later")
    assert "TMPDIR" in run.finish() and counts("trace.lapse") == {"later": 1}
    assert sorted(path.name for path in Path().iterdir()) == ["stderr", "trace.lapse"]


def test_names_past_the_limit_still_match(puppet):
    run = puppet("--ring", "16M", *when("job69999>0", "late*>0"), "--snapshot-after", "1h")
    run.do("unique job 70000", "unique late 2")
    run.finish()
    assert [trigger["rule"] for trigger in info("trace.snapshot-1.lapse")["triggers"]] == ["job69999>0", "late*>0"]


def test_rule_that_could_never_fire_is_explained(puppet):
    run = puppet(*RING, *when("reqeust>1s", "request", "alarm>1s"))
    run.do("calls request", "marks alarm")
    said = run.finish()
    assert "nothing matches --snapshot-when 'reqeust'" in said and "Did you mean 'request'?" in said
    assert "'request>200ms'" in said and "'alarm>1s' waited for a call" in said


def test_names_stay_text(puppet):
    run = puppet(*RING, *when("a*"))
    run.do("marks a\x1b[2Jb")
    said = run.finish() + lapse("info", "trace.snapshot-1.lapse").stdout
    assert "\x1b" not in said and said.count("[2Jb' was marked") == 2
    assert report("trace.snapshot-1.lapse")["scopes"] == []


def test_damaged_trigger_entries_are_harmless():
    trace = written.Trace("app")
    process = trace.process()
    process.thread().scope(0, 10, "work")
    most = 2**64 - 1
    for stream in process.stream, 7:
        trace.entries += written.entry(23, "%n", "", "\0", most, most, stream, most, most, most, "")
    trace.entries += written.entry(23)
    assert [trigger["start_ns"] is None for trigger in info(trace.save())["triggers"]] == [False, True, True]
    assert lapse("report").stdout.count("Saved by the rule") == 3


@pytest.mark.parametrize(
    "flags, words",
    [
        (when("a>1s"), "--ring 8M"),
        ([*RING, *when("a>200")], "needs its unit"),
        ([*RING, *when(">1s")], "NAME>TIME"),
        ([*RING, *when("a>-1s")], "NAME>TIME"),
        ([*RING, "--snapshot-after", "1s"], "need a rule"),
        ([*RING, *when("a"), "--snapshot-keep", "0"], "--snapshot-keep"),
    ],
)
def test_bad_flags_are_refused_before_the_command_runs(flags, words):
    assert words in lapse("record", *flags, "--", program("live_puppet"), status=2).stderr
    assert list(Path().iterdir()) == []
