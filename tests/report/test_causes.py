"""Why a call was slow: `slowest`, `--view why` and the holders of locks, on written traces with planted causes."""
import csv
import io

import pytest
import written
from harness import lapse, report

US, MS = 1000, 1_000_000


class Player:
    """Plays steps on a thread. A scope is a list of its name, perhaps its fields, and its steps. A number is time on
    the CPU, and a function is any other step."""

    def __init__(self, thread, readings=True):
        self.thread, self.now, self.readings = thread, 0, readings
        self.read(0)

    def read(self, length, **usage):
        self.now += length
        if self.readings:
            self.thread.usage(self.now, **usage)

    def play(self, *steps):
        for step in steps:
            if isinstance(step, int):
                self.read(step)
            elif callable(step):
                step(self)
            else:
                name, *inside = step
                self.thread.begin(self.now, name, fields=inside.pop(0) if isinstance(inside[0], dict) else None)
                self.play(*inside).thread.end(self.now)
        return self


def sleep(length):
    return lambda player: player.read(length, blocked=length)


def no_core(length):
    return lambda player: player.read(length, preempted=length)


def faults(length, count):
    return lambda player: player.read(length, page_faults=count)


def unread(length):
    return lambda player: setattr(player, "now", player.now + length)


def until(time):
    return lambda player: player.read(time - player.now, blocked=time - player.now)


def stall(length):
    return lambda player: (player.read(length), player.thread.stall(player.now, length))


def step(name, lock="scene"):
    return lambda player: player.thread.lock(player.now, lock, name, id=len(lock))


def wait(*steps, lock="scene", outcome="success"):
    ending = [step(outcome, lock)] + [step("releasing", lock)] * (outcome == "success")
    return lambda player: player.play(step("acquire", lock), *steps, *ending)


def hold(*steps, lock="scene"):
    return lambda player: player.play(step("acquire", lock), step("success", lock), *steps, step("releasing", lock))


def frame(*own, physics=(), load=(), commit=(), bodies=4, fields=None):
    """2 ms, and whatever is added."""
    update = ["update", ["physics", 500 * US, *physics], *[["body", 100 * US]] * bodies, ["load", 100 * US, *load]]
    return ["frame", fields or {}, update, ["commit", 1000 * US, *commit], *own]


def game(*slow, usual=frame(), saver=(), readings=True, frames=20, **process):
    """The slow frames come after the usual ones, so with the defaults the first starts at 40 ms."""
    trace = written.Trace()
    program = trace.process(**process)
    Player(program.thread(name="main"), readings).play(*[usual] * frames, *slow, usual)
    Player(program.thread(name="saver"), readings).play(*saver)
    return trace.save()


def slowest(trace, *flags, name="frame"):
    return report(trace, "--view", "slowest", "--name", name, *flags)["slowest"]


def verdict(call):
    return call["cause"], " ".join(call["cause_path"]), call["cause_ns"]


def parts(found):
    return [(cause["cause"], " ".join(cause["path"]), cause["excess_ns"]) for cause in found["causes"]]


def why(trace, *flags):
    return report(trace, "--view", "why", *flags)["why"]


AUTOSAVE = [until(40 * MS), ["autosave", hold(32 * MS)]]
HITCHES = {
    "blocked": (frame(load=[sleep(30 * MS)]), "frame update load", "blocked in frame > update > load"),
    "preempted": (frame(physics=[no_core(30 * MS)]), "frame update physics", "waiting for a core in frame > update >"),
    "slower_calls": (frame(30 * MS), "frame", "in frame, which ran longer on the CPU"),
    "page_faults": (
        frame(commit=[faults(30 * MS, 12800)]),
        "frame commit",
        "in frame > commit, on the CPU with 12,800",
    ),
    "more_calls": (
        frame(bodies=304),
        "frame update body",
        "in frame > update > body, from more calls: 304 instead of 4",
    ),
    "recorder": (frame(load=[stall(30 * MS)]), "frame update load", "held up by the recorder in frame > update > load"),
    "lock": (
        frame(commit=[wait(sleep(30 * MS))]),
        "frame commit",
        'waiting for lock "scene" in frame > commit, held by thread saver in autosave',
    ),
}


@pytest.mark.parametrize("cause", HITCHES)
def test_each_cause_is_named_with_its_place_and_size(cause):
    slow, path, sentence = HITCHES[cause]
    trace = game(slow, saver=AUTOSAVE)
    first, second = slowest(trace, "--top", 2)
    assert (first["typical_ns"], parts(first)) == (2 * MS, [verdict(first)]) and first["duration_ns"] == 32 * MS
    assert verdict(first) == (cause, path, 30 * MS)
    assert verdict(second) == ("unknown", "frame", 0) and second["causes"] == []
    assert f"typically 2.00 ms\n    30.0 ms {sentence}" in lapse("report", "--view", "slowest").stdout


@pytest.mark.parametrize("cause", HITCHES)
def test_without_readings_only_what_the_events_show_is_named(cause):
    slow, path, _ = HITCHES[cause]
    first = slowest(game(slow, saver=AUTOSAVE, readings=False))[0]
    assert verdict(first) == (cause if cause in ("more_calls", "recorder", "lock") else "unknown", path, 30 * MS)
    assert first["cpu_ns"] is first["page_faults"] is None


def test_call_has_its_usage():
    first = slowest(game(frame(5 * MS, load=[sleep(9 * MS), no_core(3 * MS), stall(MS), faults(MS, 7)])))[0]
    keys = "cpu_ns", "blocked_ns", "preempted_ns", "recorder_ns", "page_faults", "self_cpu_ns"
    assert [first[key] for key in keys] == [8 * MS, 9 * MS, 3 * MS, MS, 7, 5 * MS]
    assert parts(first) == [
        ("blocked", "frame update load", 9 * MS),
        ("slower_calls", "frame", 6 * MS),
        ("preempted", "frame update load", 3 * MS),
        ("recorder", "frame update load", MS),
    ]


def repeat(count, *scope):
    return [list(scope)] * count


@pytest.mark.parametrize(
    "usual, slow, expected",
    [
        pytest.param(
            repeat(2, "query", sleep(MS)), repeat(22, "query", sleep(MS)), ("more_calls", "query", 20), id="more waits"
        ),
        pytest.param(
            [["io", sleep(50 * MS)], ["work", MS]],
            [["io", sleep(50 * MS)], ["work", 11 * MS]],
            ("slower_calls", "work", 10),
            id="beside a usual wait",
        ),
        pytest.param(
            [["load", MS], ["vsync", sleep(15 * MS)]],
            [["load", MS, sleep(20 * MS)]],
            ("blocked", "load", 20),
            id="a shorter wait for the display",
        ),
        pytest.param(
            [*repeat(10, "item", MS), ["io", MS]],
            [*repeat(100, "item", 100 * US), ["io", MS, sleep(3 * MS)]],
            ("blocked", "io", 3),
            id="the same work in more pieces",
        ),
        pytest.param(
            [*repeat(100, "item", 100 * US), ["io", MS]],
            [*repeat(10, "item", MS), ["io", MS, sleep(3 * MS)]],
            ("blocked", "io", 3),
            id="the same work in fewer pieces",
        ),
        pytest.param(
            [["job 1", sleep(10 * MS)], ["work", MS]],
            [["job 2", sleep(10 * MS)], ["work", 4 * MS]],
            ("slower_calls", "work", 3),
            id="another name for the same wait",
        ),
        pytest.param([MS], [MS, ["gc", 9 * MS]], ("more_calls", "gc", 9), id="a new call"),
        pytest.param([MS], [MS, ["gc", sleep(9 * MS)]], ("blocked", "gc", 9), id="a new call that sleeps"),
        pytest.param(
            [MS], [MS, *repeat(9, "spawn", ["alloc", MS])], ("more_calls", "spawn", 9), id="new calls with children"
        ),
        pytest.param(
            [[name, MS] for name in "abc"] + [["d", MS]],
            [[name, MS, no_core(4 * MS)] for name in "abc"] + [["d", 6 * MS]],
            ("preempted", "", 12),
            id="spread over scopes",
        ),
        pytest.param(
            [["a", MS, no_core(2 * MS)]],
            [["a", 4 * MS, no_core(9 * MS)]],
            ("slower_calls", "a", 9),
            id="more work on a crowded machine",
        ),
        pytest.param(
            [["a", MS, no_core(3 * MS)], ["b", 5 * MS]],
            [*repeat(3, "a", MS), ["b", 5 * MS, no_core(23 * MS)]],
            ("preempted", "b", 19),
            id="a lost core on a crowded machine",
        ),
        pytest.param([["a", MS]], [["a", MS, faults(14 * MS, 1000)]], ("unknown", "a", 14), id="some faults"),
        pytest.param([["a", MS]], [["a", MS, faults(14 * MS, 200)]], ("slower_calls", "a", 14), id="few faults"),
        pytest.param(
            [["a", faults(9 * MS, 9000)]],
            [["a", faults(19 * MS, 9000)]],
            ("slower_calls", "a", 10),
            id="the usual faults",
        ),
        pytest.param([["a", 10 * US]], [["a", 110 * US]], ("unknown", "a", 0.1), id="between readings"),
        pytest.param([["a", MS]], [["a", MS, wait(9 * MS)]], ("lock", "a", 9), id="a lock that spins"),
        pytest.param(
            [["a", MS]], [["a", MS, wait(["futex", sleep(9 * MS)])]], ("lock", "a futex", 9), id="a scope in the wait"
        ),
        pytest.param(
            [["a", wait(sleep(2 * MS), lock="log"), wait(sleep(MS))]],
            [["a", wait(sleep(MS), lock="log"), wait(sleep(11 * MS))]],
            ("lock", "a", 9),
            id="one lock for another",
        ),
        pytest.param([["a", MS]], [["a", MS, wait(stall(9 * MS))]], ("recorder", "a", 9), id="a stall in the wait"),
        pytest.param(
            [["a", wait(sleep(20 * MS))]],
            [["a", wait(sleep(20 * MS)), sleep(5 * MS)]],
            ("blocked", "a", 5),
            id="a sleep beside the usual lock",
        ),
    ],
)
def test_cause_is_the_difference_and_not_the_largest_time(usual, slow, expected):
    cause, path, milliseconds = expected
    trace = game(["frame", *slow], usual=["frame", *usual], frames=4)
    assert verdict(slowest(trace)[0]) == (cause, f"frame {path}".strip(), milliseconds * MS)


def test_rare_scope_is_judged_by_its_other_calls():
    trace = game(*[frame(["save", 500 * US])] * 3, frame(["save", 20 * MS]))
    assert verdict(slowest(trace)[0]) == ("slower_calls", "frame save", 19500 * US)


@pytest.mark.parametrize("usage, cause", [({"page_faults": 80}, "page_faults"), ({"blocked": 160 * US}, "blocked")])
def test_what_readings_cannot_place_goes_where_the_time_is(usage, cause):
    def touches(length, **usage):
        last = ["touch", unread(length - 1), lambda player: player.thread.mark(player.now, "m")]
        return [*repeat(3, "touch", unread(length)), [*last, lambda player: player.read(1, **usage)]] * 50

    trace = game(["frame", *touches(50 * US, **usage)], usual=["frame", *touches(US)], frames=3)
    assert verdict(slowest(trace)[0])[:2] == (cause, "frame touch")


def holder_of(call):
    return call["holder"] and (call["holder"]["thread"], " ".join(call["holder"]["path"]))


@pytest.mark.parametrize(
    "saver, place",
    [
        ([["autosave", hold(32 * MS)]], "autosave"),
        ([hold(["autosave", 31 * MS], ["tidy", MS])], "autosave"),
        ([["autosave", hold(*repeat(320, "row", 100 * US))]], "autosave"),
        ([["autosave", hold(["copy", MS], ["write", ["sync", 25 * MS], MS], 5 * MS)]], "autosave write sync"),
        ([hold(32 * MS)], ""),
    ],
)
def test_holder_is_placed_where_it_spent_most_of_the_wait(saver, place):
    trace = game(HITCHES["lock"][0], saver=[until(40 * MS), *saver])
    found = report(trace, "--view", "slowest", "--thread", "main")
    assert holder_of(found["slowest"][0]) == ("saver", place)
    (lock,) = report(trace, "--view", "locks", "--thread", "main")["locks"]
    assert [(each["thread"], " ".join(each["path"]), each["wait_ns"]) for each in lock["holders"]] == [
        ("saver", place, 30 * MS)
    ]
    assert "saver (tid 101)" in lapse("report", "--view", "locks").stdout


def test_lock_is_the_one_with_the_excess():
    usual = ["frame", wait(sleep(20 * MS), lock="log"), wait(sleep(MS))]
    trace = game(
        ["frame", usual[1], wait(sleep(11 * MS))], usual=usual, frames=2, saver=[until(62 * MS), hold(11 * MS)]
    )
    found = report(trace, "--view", "slowest")
    assert [(cause["lock"], cause["excess_ns"]) for cause in found["slowest"][0]["causes"]] == [("scene", 10 * MS)]
    waits = [each for each in found["lock_waits"] if each["name"] == "scene"]
    assert (waits[0]["cause"], holder_of(waits[0]), holder_of(found["slowest"][0])) == ("lock", *[("saver", "")] * 2)


def test_holder_of_a_wait_that_fails_or_never_ends():
    forever = [
        until(40 * MS),
        lambda player: player.thread.begin(player.now, "stuck"),
        step("acquire"),
        step("success"),
    ]
    trace = game(frame(commit=[wait(sleep(30 * MS), outcome="failed")]), step("acquire"), saver=forever, finished=False)
    assert holder_of(slowest(trace)[0]) == ("saver", "stuck")
    (lock,) = report(trace, "--view", "locks")["locks"]
    assert (lock["still_waiting"], [(each["path"], each["wait_ns"]) for each in lock["holders"]]) == (
        1,
        [(["stuck"], 32 * MS)],
    )


def test_several_holders_share_a_wait_and_an_unknown_one_is_not_guessed():
    trace = game(HITCHES["lock"][0], saver=[until(42 * MS), ["a", hold(18 * MS)], ["b", hold(12 * MS)]])
    assert "held by thread saver in a, among others" in slowest(trace)[0]["causes"][0]["text"]
    first = slowest(game(HITCHES["lock"][0], saver=[until(42 * MS), hold(MS)]))[0]
    assert (first["cause"], first["holder"]) == ("lock", None)


@pytest.mark.parametrize(
    "flags",
    [
        ("--longer-than", "10ms"),
        ("--where", "n=7"),
        ("--inside", "frame", "--longer-than", "10ms"),
        ("--exclude-name", "commit", "--exclude-name", "autosave"),
        ("--thread", "main"),
        ("--from", "21ms"),
        ("--last", "60ms"),
        ("--rename", "body=>part"),
        ("--subtract-overhead",),
    ],
    ids=" ".join,
)
def test_filters_choose_the_calls_and_hide_no_cause(flags):
    trace = game(frame(commit=[wait(sleep(30 * MS))], fields={"n": 7}), saver=AUTOSAVE)
    first, (name,) = slowest(trace, *flags)[0], why(trace, "--name", "frame", *flags)
    assert parts(first) == parts(name) == [("lock", "frame commit", 30 * MS)]
    assert holder_of(first) == holder_of(name["causes"][0]) == ("saver", "autosave")
    assert first["typical_ns"] == name["typical_ns"] == 2 * MS


def test_window_that_opens_in_a_wait():
    trace = game(HITCHES["lock"][0], *[frame()] * 4, saver=AUTOSAVE)
    first = slowest(trace, "--from", "52ms")[0]
    assert (verdict(first), holder_of(first)) == (("lock", "frame commit", 20 * MS), ("saver", "autosave"))


def test_time_in_a_loss_has_no_cause():
    def lose(player):
        player.thread.new_block().scope(player.now + 1, player.now + 30 * MS, "lost").new_block(lost=True)
        player.now += 30 * MS

    first = slowest(game(frame(load=[lose])))[0]
    assert (first["clipped"], verdict(first)[:2]) == (True, ("unknown", "frame update load"))


def test_scope_that_outlives_the_call_is_not_blamed_on_the_rest():
    def crossing(player):
        player.thread.begin(player.now, "frame")
        player.play(3 * MS).thread.begin(player.now, "late")
        player.play(30 * MS).thread.end(player.now, position=1)
        player.play(["inner", MS]).thread.end(player.now)

    assert verdict(slowest(game(crossing, usual=["frame", MS]))[0]) == ("unknown", "frame", 30 * MS)


def nest(names, *inside):
    return lambda player: (
        [player.thread.begin(player.now, name) for name in names],
        player.play(*inside),
        [player.thread.end(player.now) for _ in names],
    )


def test_deep_recursion_is_compared_by_its_outermost_calls():
    names = ["frame"] * 3000
    trace = game(nest(names, ["leaf", MS, sleep(30 * MS)]), usual=nest(names, ["leaf", MS]), frames=2)
    expected = [("blocked", " ".join([*names, "leaf"]), 30 * MS)]
    (name,) = why(trace, "--name", "frame")
    assert (name["count"], name["slow_calls"], parts(name)) == (4, 1, expected)
    text = lapse("report", "--view", "why", "--name", "frame").stdout
    assert "frame > frame > (2993 more) > frame" in text and len(text.splitlines()) < 50
    assert {call["cause"] for call in slowest(trace)} == {"blocked"}


def test_wide_tree():
    def wide(extra):
        return ["frame", *([f"asset {i}", unread(US), *extra * (i == 777)] for i in range(1000))]

    trace = game(wide([sleep(30 * MS)]), usual=wide([]), frames=2)
    assert verdict(slowest(trace)[0]) == ("blocked", "frame asset 777", 30 * MS)


def test_typical_call_is_found_among_many_and_across_processes():
    trace = written.Trace()
    for pid in 1, 2:
        calls = [["call", unread(MS + i * 7919 % 1000 * US)] for i in range(1000)]
        Player(trace.process(pid=pid).thread()).play(*calls, *[["call", 1500 * US, sleep(9 * MS)]] * (pid - 1))
    first = slowest(trace.save(), name="call")[0]
    assert (first["pid"], verdict(first)) == (2, ("blocked", "call", 9 * MS))
    assert first["typical_ns"] == pytest.approx(1500 * US, rel=0.01)


def test_only_call_has_no_cause():
    (only,) = slowest(game(["start", sleep(30 * MS)]), name="start")
    assert (verdict(only), only["typical_ns"], only["blocked_ns"]) == (("unknown", "start", 0), 30 * MS, 30 * MS)
    assert why("trace.lapse") == [] and "No call took" in lapse("report", "--view", "why").stdout


def test_ranges_and_lives():
    def life(id, idle, *steps):
        def play(player):
            player.thread.span_new(player.now, "request", id).range_start(player.now, "batch", id)
            player.play(sleep(idle)).thread.span_enter(player.now, "request", id)
            player.play(["query", MS, *steps]).thread.end(player.now).span_close(player.now, id)
            player.thread.range_end(player.now, id)

        return play

    trace = game(*(life(id, MS) for id in range(1, 6)), life(6, 21 * MS), life(7, MS, no_core(10 * MS)))
    expected = [("unknown", "request", 20 * MS), ("preempted", "request query", 10 * MS)]
    assert [verdict(each) for each in report(trace, "--view", "slowest")["span_lives"][:2]] == expected
    names = {(name["name"], name["kind"]): parts(name) for name in why(trace, "--top", 9)}
    assert names["request", "span life"] == expected
    assert names["batch", "range"] == [("blocked", "batch", 20 * MS), ("preempted", "batch", 10 * MS)]


def test_why_adds_up_the_causes_of_each_slow_call():
    trace = game(*[frame(load=[sleep(30 * MS)])] * 2, frame(bodies=104, physics=[no_core(5 * MS)]))
    names = why(trace)
    assert [(name["name"], name["slow_calls"], name["excess_ns"]) for name in names] == [
        ("frame", 3, 75 * MS),
        ("update", 3, 75 * MS),
        ("load", 2, 60 * MS),
    ]
    expected = [
        ("blocked", "frame update load", 60 * MS),
        ("more_calls", "frame update body", 10 * MS),
        ("preempted", "frame update physics", 5 * MS),
    ]
    assert parts(names[0]) == expected and [cause["slow_calls"] for cause in names[0]["causes"]] == [2, 1, 1]
    assert [
        (row["name"], row["depth"], round(row["typical_ns"]), round(row["slow_ns"])) for row in names[0]["tree"]
    ] == [
        ("frame", 1, 2 * MS, 27 * MS),
        ("update", 2, MS, 26 * MS),
        ("load", 3, 100 * US, 20100 * US),
        ("body", 3, 400 * US, 3733333),
        ("physics", 3, 500 * US, 2166667),
    ]
    rows = csv.DictReader(io.StringIO(lapse("report", "--view", "why", "--top", 1, "--format", "csv").stdout))
    assert [(row["cause"], row["cause_path"].replace(" >", ""), int(row["cause_ns"])) for row in rows] == expected
    for form in "text", "markdown":
        assert "2 × 30.0 ms blocked in frame" in lapse("report", "--view", "why", "--format", form).stdout


@pytest.mark.parametrize("hitches, slow_calls, limit", [(0, 3, 2475 * US), (1, 1, 4 * MS)])
def test_slow_calls_are_the_tail_unless_hitches_dwarf_it(hitches, slow_calls, limit):
    trace = game(*[["frame", 2500 * US]] * 3, *[["frame", 40 * MS]] * hitches, usual=["frame", 2 * MS], frames=110)
    assert [(name["slow_calls"], name["slow_above_ns"]) for name in why(trace)] == [(slow_calls, limit)]


def test_why_names_the_fields_that_go_with_slowness_and_no_others():
    def query(i):
        is_slow = i % 29 == 3
        fields = {"n": i, "shard": i % 4, "table": "orders" if is_slow or i % 50 == 0 else "users"}
        return ["query", {**fields, "rows": 5000 + i if is_slow else i % 90}, 9 * MS if is_slow else MS]

    (name,) = why(game(*map(query, range(290))), "--name", "query")
    assert [tuple(field.values()) for field in name["fields"]] == [
        ("rows", ">=", 5003, 10, 10),
        ("table", "=", "orders", 16, 10),
    ]
    assert "With table=orders, 10 of 16 were slow; without, 0 of 274." in lapse("report", "--view", "why").stdout


def test_names_stay_text():
    trace = game(frame(["load\x1b[2J | *x*", sleep(30 * MS)]))
    for view in "slowest", "why":
        text = lapse("report", trace, "--view", view).stdout
        assert "\x1b" not in text and "load\\x1b[2J" in text
        assert "\\| \\*x\\*" in lapse("report", trace, "--view", view, "--format", "markdown").stdout
