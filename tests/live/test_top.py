"""`lapse top`, as text and in a terminal. Rates depend on the machine, so these check counts, order and bounds."""
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import LAPSE, counts, info, lapse, require, run
from waiting import wait_until

UNITS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1}
RECORDINGS = pytest.mark.parametrize("flags", [("--ring", "4M"), ()], ids=["ring", "file"])


def seconds(text):
    number, unit = text.split()
    return float(number) * UNITS[unit]


def table(frame):
    """Rows by their indented names. A cell is found by the right edge of its title."""
    lines = frame.splitlines()
    start = next((i for i, line in enumerate(lines) if re.match(r"Name +Calls/s|Thread and call", line)), None)
    if start is None:
        return {}
    edges = {title[0]: title.end() for title in re.finditer(r"Open for|\S+", lines[start])}
    return {
        re.match(r" *\S+( \S+)*", line)[0]: {
            title: re.split(" {2,}", line.ljust(edge)[:edge].removesuffix(" "))[-1] for title, edge in edges.items()
        }
        for line in lines[start + 1 :]
        if line.strip() and not line.startswith(("s sort", "Filter ("))
    }


def window(frame):
    return seconds(re.search(r"last (\S+ \S+)", frame)[1])


class Top:
    """It has attached once it has printed its first refresh."""

    def __init__(self, *flags):
        self.output = Path("top.txt")
        with self.output.open("w") as output:
            self.process = subprocess.Popen([LAPSE, "top", "--interval", "50ms", *flags], stdout=output)
        self.await_frame(lambda frame: True)

    def frames(self):
        return self.output.read_text().split("\n\n")

    def await_frame(self, condition):
        """The first whole one to meet it, from those that are yet to come."""
        first = len(self.frames()) - 1
        return wait_until(lambda: next(filter(condition, self.frames()[first:-1]), None), lambda: self.frames()[-1])

    def finish(self):
        assert self.process.wait(timeout=60) == 0
        return self.frames()[-1]


@pytest.fixture
def top():
    started = []
    yield lambda *flags: started.append(Top(*flags)) or started[-1]
    for each in started:
        each.process.kill()
        each.process.wait()


def assert_count(frame, name, count):
    assert float(table(frame)[name]["Calls/s"]) == pytest.approx(count / window(frame), rel=0.01, abs=0.06)


@RECORDINGS
def test_new_calls_threads_and_processes_are_counted_and_old_ones_are_not(puppet, top, flags):
    program = puppet(*flags)
    program.do("calls early 50000", "begin outer")
    watcher = top()
    program.do(
        "calls inner 8000", "threads worker 20", "ranges io 150", "marks tick 30", "fork child 1", "span", "close"
    )
    program.do("pause", "calls hidden 9", "resume", "end")
    watcher.await_frame(lambda frame: "child" in table(frame))
    program.finish()
    frame = watcher.finish()
    assert "the recording has ended" in frame and "Skipping" not in frame
    expected = {"inner": 8000, "worker": 20, "io": 150, "tick (mark)": 30, "child": 1, "outer": 1}
    expected["server/session (life)"] = 1
    assert {name for name, row in table(frame).items() if float(row["Calls/s"])} <= set(expected)
    if window(frame) < 4:  # on an overloaded machine, the first calls may have left the window
        for name, count in expected.items():
            assert_count(frame, name, count)


def test_open_call_has_its_time_and_its_place_in_the_tree(puppet, top):
    program = puppet("--ring", "16K")
    program.do("begin outer", "begin outer", "begin stuck", "start transfer", "calls noise 10000")
    rows = table(top().await_frame(lambda frame: "stuck" in table(frame)))
    assert [rows[name]["Open"] for name in ("outer", "stuck", "transfer")] == ["2", "1", "1"]
    assert all(float(rows[name]["Time"][:-1]) == pytest.approx(100, abs=10) for name in ("outer", "stuck"))
    assert (rows["outer"]["Self"], rows["stuck"]["P99"]) == ("0.0%", "")
    tree = lapse("top", "--count", "1", "--interval", "10ms", "--view", "tree", "--name", "st*").stdout
    assert list(table(tree)) == ["outer", "  outer", "    stuck"]
    stacks = list(table(lapse("top", "--count", "1", "--interval", "10ms", "--view", "stacks").stdout))
    assert stacks[0].startswith("live_puppet (pid") and stacks[1:] == [
        "  outer",
        "    outer",
        "      stuck",
        "  transfer",
    ]


def test_parent_that_has_gone_is_not_running_though_its_child_keeps_its_lock(puppet):
    program = puppet("--ring", "1M")
    program.do("begin startup", "detach", "begin serving")
    assert program.process.wait(timeout=60) == 0
    for outcome in Path("trace.lapse").glob("outcome-*"):  # so that nothing tells of the death
        outcome.unlink()
    assert list(table(lapse("top", "--count", "1", "--interval", "10ms").stdout)) == ["serving"]
    assert [process["state"] for process in info("trace.lapse")["processes"]] == ["unknown", "running"]


def test_waiting_is_told_from_working(puppet, top):
    program = puppet("--ring", "1M")
    watcher = top("--sort", "name")
    program.do("begin asleep", "sleep 150", "end", "begin busy", "burn 30", "end", "die")
    program.finish(status=137)
    frame = watcher.finish()
    rows = table(frame)
    spent = {name: {key: float(rows[name][key][:-1]) / 100 * window(frame) for key in ("CPU", "Wait")} for name in rows}
    assert list(rows) == ["asleep", "busy"] and seconds(rows["asleep"]["Median"]) >= 0.148
    assert spent["asleep"]["Wait"] > 0.1 and spent["asleep"]["CPU"] < 0.02 and 0.02 < spent["busy"]["CPU"] < 0.04


@RECORDINGS
def test_held_calls_are_open_and_short_ones_leave_their_time_to_the_caller(puppet, top, flags):
    program = puppet(*flags, "--min-duration", "1h", "--exclude-name", "noise")
    program.do("begin outer", "start transfer")
    watcher = top()
    program.do("calls brief 5000", "calls noise 10", "begin stuck")
    frame = watcher.await_frame(lambda frame: "stuck" in table(frame))
    assert {name for name, row in table(frame).items() if row["Open"] == "1"} == {"outer", "transfer", "stuck"}
    assert "Not recorded: calls under" in frame and "'noise'" in frame
    program.do("end", "stop")
    frame = watcher.await_frame(lambda frame: [name for name, row in table(frame).items() if row["Open"]] == ["outer"])
    assert not any(float(row["Calls/s"]) for row in table(frame).values())
    assert float(table(frame)["outer"]["Time"][:-1]) == pytest.approx(100, abs=10)


def test_it_says_when_it_skips(puppet, top):
    program = puppet("--ring", "16K")
    watcher = top()
    program.do("begin outer", "calls noise 300000")
    frame = watcher.await_frame(lambda frame: "Skipping" in frame and "noise" in frame)
    assert table(frame)["outer"]["Open"] == "1"


def test_count_ends_it_and_filters_choose_rows(puppet):
    program = puppet()
    program.do("begin a1", "begin a2", "begin a3", "begin b")
    flags = ("--name", "a*", "--exclude-name", "a1", "--sort", "name", "--top", "1")
    frames = lapse("top", "--interval", "10ms", "--count", "3", *flags).stdout.split("\n\n")
    assert [list(table(frame)) for frame in frames] == [["a2", "and 1 more"]] * 3


def test_bad_input_is_explained(puppet):
    puppet().finish()
    assert "lapse report --last" in lapse("top", status=2).stderr
    assert "No such file" in lapse("top", "absent.lapse", status=2).stderr
    assert "10ms or more" in lapse("top", "--interval", "0", status=2).stderr
    assert "one recording" in lapse("top", "a", "b", status=2).stderr


class Terminal:
    """A tmux server of its own, with a shell that runs `lapse top` between two looks at the terminal's settings."""

    def __init__(self):
        top = f"sh -c 'echo $$ > pid; exec \"$0\" top --interval 50ms' {shlex.quote(str(LAPSE))}"
        script = f"echo before; stty -g > old; {top}; status=$?; stty -g > new; echo status $status; exec cat"
        self.tmux("new-session", "-d", "-x", "100", "-y", "12", "-c", os.getcwd(), "sh", "-c", script)

    def tmux(self, *arguments):
        return run("tmux", "-u", "-S", "socket", "-f", "/dev/null", *arguments, env={"TMUX": ""}).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def await_screen(self, condition):
        return wait_until(lambda: condition(screen := self.screen()) and screen, self.screen)

    def await_rows(self, *names):
        return self.await_screen(lambda screen: tuple(table(screen)) == names)

    def assert_restored(self):
        assert self.await_screen(lambda screen: "status" in screen).split() == ["before", "status", "0"]
        assert Path("old").read_text() == Path("new").read_text()


@pytest.fixture
def terminal():
    require(shutil.which("tmux"), "tmux")
    started = []
    yield lambda: started.append(Terminal()) or started[-1]
    for each in started:
        each.tmux("kill-server")


def test_keys_in_a_terminal(puppet, terminal):
    program = puppet("--ring", "1M")
    program.do("begin outer", "begin é\x1b[2J%s")
    odd = "é\\x1b[2J%s"
    screen = terminal()
    screen.await_rows("outer", odd)
    screen.press("s")
    assert "Sort: self" in screen.await_rows(odd, "outer")
    screen.press("t")
    screen.await_rows("outer", "  " + odd)
    screen.press("o")
    screen.await_screen(lambda text: "Open for" in text and "live_puppet (pid" in text and "\n    " + odd in text)
    screen.press("o", "/", "o", "u", "x", "BSpace", "Enter")
    assert "Filter: ou" in screen.await_rows("outer")
    screen.press("Escape")
    screen.await_rows(odd, "outer")

    screen.press("p")
    paused = screen.await_screen(lambda text: "PAUSED" in text)
    program.do("calls saved 3", "begin later", "sleep 200")
    screen.press("w")
    saved = screen.await_screen(lambda text: "Wrote trace.snapshot-1.lapse" in text)
    assert saved.splitlines()[:-1] == paused.splitlines()[:-1] and counts("trace.snapshot-1.lapse")["saved"] == 3
    screen.press("p")
    screen.await_screen(lambda text: "later" in text and "History" in text)

    screen.tmux("resize-window", "-x", "40", "-y", "5")
    screen.await_screen(lambda text: "Rows 1 to 1" in text and "History" not in text and "s sort" in text)
    screen.press("Down")
    screen.await_screen(lambda text: "Rows 2 to 2" in text)
    screen.tmux("resize-window", "-x", "100", "-y", "12")
    program.do("die")
    screen.await_screen(lambda text: "has ended" in text and "outer" in text)
    screen.press("q")
    screen.assert_restored()


def test_signal_restores_the_terminal(puppet, terminal):
    puppet()
    screen = terminal()
    screen.await_screen(lambda text: "No calls" in text)
    os.kill(int(Path("pid").read_text()), signal.SIGTERM)
    screen.assert_restored()
