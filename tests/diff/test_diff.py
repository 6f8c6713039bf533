"""lapse diff, on written traces whose every duration is known."""
import csv
import io
import itertools
import json
import random
from pathlib import Path

import pytest

from harness import lapse

serial = itertools.count()


def run(**calls):
    """A trace in which "main" makes calls of these lengths, in microseconds, and takes 10 us itself."""
    events, now = [], 10
    for name, lengths in calls.items():
        for length in lengths:
            events.append({"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": now, "dur": length})
            now += length
    path = Path(f"run{next(serial)}.json")
    path.write_text(json.dumps([{"ph": "X", "name": "main", "pid": 1, "tid": 1, "ts": 0, "dur": now}, *events]))
    return path


def diff(*arguments, status=0):
    result = json.loads(lapse("diff", *arguments, "--format", "json", status=status).stdout)
    assert result["failed"] == (status == 1)
    return {row["name"]: row for row in result["scopes"]}


def gate(*traces, above="20%", failing=(), flags=()):
    rows = diff(*traces, "--fail-above", above, *flags, status=1 if failing else 0)
    assert {name for name, row in rows.items() if row["fails"]} == set(failing)
    return rows


def jittered(seed, count, length, spread=0.1):
    chance = random.Random(seed)
    return [round(length * chance.lognormvariate(0, spread)) for _ in range(count)]


def test_changes_are_ranked_and_more_calls_are_told_from_slower_calls():
    old = run(
        slow=[100] * 100,
        busy=[100] * 100,
        fast=[100] * 100,
        gone=[10] * 100,
        same=[100] * 100,
        both=[100] * 10,
        boxed=[100] * 100,
    )
    new = run(
        slow=[150] * 100,
        busy=[100] * 180,
        fast=[40] * 100,
        born=[20] * 100,
        same=[102] * 100,
        both=[200] * 20,
        boxed=[200] * 50,
    )
    assert [(name, row["verdict"], row["cause"], row["change_ns"]) for name, row in diff(old, new).items()] == [
        ("main", "slower", "slower calls", 11_200_000),
        ("busy", "slower", "more calls", 8_000_000),
        ("fast", "faster", "faster calls", -6_000_000),
        ("slow", "slower", "slower calls", 5_000_000),
        ("both", "slower", "more, slower calls", 3_000_000),
        ("born", "appeared", "", 2_000_000),
        ("gone", "went", "", -1_000_000),
        ("same", "same", "", 200_000),
        ("boxed", "same", "fewer, slower calls", 0),
    ]


def test_a_row_has_the_mean_figures_of_each_sides_runs():
    row = diff(run(a=[100] * 10), run(a=[100] * 11), "vs", run(a=[300] * 7))["a"]
    assert (row["old_count"], row["old_total_ns"], row["new_count"], row["new_total_ns"]) == (10.5, 1.05e6, 7, 2.1e6)
    assert row["change_percent"] == 100


@pytest.mark.parametrize("length, failing", [(1190, ()), (1210, ("work", "main")), (500, ())])
def test_the_gate_fails_only_above_its_threshold(length, failing):
    gate(run(work=[1000] * 20), run(work=[length] * 20), failing=failing)


def test_more_calls_fail_the_gate_too():
    gate(run(work=[1000] * 20), run(work=[1000] * 30), failing=("work", "main"))


def test_without_a_threshold_the_status_is_0():
    assert diff(run(work=[1000] * 20), run(work=[9000] * 20))["work"]["verdict"] == "slower"


@pytest.mark.parametrize("count", [1, 2, 3, 10, 1000])
def test_one_descheduled_call_fails_neither_itself_nor_its_caller(count):
    lengths = jittered(1, count, 1000)
    rows = gate(run(work=lengths), run(work=lengths[1:] + [5_000_000]))
    assert rows["work"]["verdict"] == rows["main"]["verdict"] == "noise"


def test_a_descheduled_call_on_the_old_side_hides_no_regression():
    gate(run(work=[1000] * 50 + [500_000]), run(work=[1500] * 51), failing=("work", "main"))


def test_a_change_that_is_small_beside_the_run_does_not_fail():
    old, new = run(big=[1000] * 100, tiny=[5] * 100), run(big=[1000] * 100, tiny=[15] * 100)
    assert gate(old, new)["tiny"]["verdict"] == "slower"
    gate(old, new, flags=("--min-share", "0.5%"), failing=["tiny"])
    gate(old, new, flags=("--name", "tiny"), failing=["tiny"])


def test_calls_that_vary_widely_are_noise_until_there_are_enough():
    old, new = [100, 3000, 200, 2000, 900], [130, 3900, 260, 2600, 1170]
    assert gate(run(work=old), run(work=new))["work"]["verdict"] == "noise"
    gate(run(work=old * 100), run(work=new * 100), failing=("work", "main"))


def test_several_runs_judge_a_single_call():
    old, new = [run(load=[n]) for n in (1000, 1030, 980)], [run(load=[n]) for n in (1500, 1470, 1540)]
    gate(old[0], new[0])
    gate(*old, "vs", *new, failing=("load", "main"))
    gate(*old, "vs", *old[:2], run(load=[90_000]))
    gate(*old, "vs", run(load=[90_000]))


def test_runs_that_disagree_are_noise_however_steady_each_is():
    old, new = [run(work=[n] * 50) for n in (1000, 1600, 700)], [run(work=[n] * 50) for n in (1500, 900, 1900)]
    assert gate(*old, "vs", *new)["work"]["verdict"] == "noise"
    gate(*old, "vs", new[0])


def test_a_slowdown_that_all_names_share_may_be_the_machine():
    def ten_names(length, **others):
        return run(**{f"step{i}": [length] * 40 for i in range(10)} | others)

    everything = ["main", *(f"step{i}" for i in range(10))]
    assert gate(ten_names(1000), ten_names(1400))["step0"]["verdict"] == "noise"
    assert "perhaps by chance" in lapse("diff", ten_names(1000), ten_names(1400), "--fail-above", "20%").stdout
    gate(ten_names(1000), ten_names(1400, step3=[2100] * 40), failing=["step3"])
    gate(ten_names(1000), ten_names(2000), failing=everything)
    gate(ten_names(1000), ten_names(1010), "vs", ten_names(1400), ten_names(1410), failing=everything)


def test_drift_in_names_that_vary_hides_no_regression_in_a_steady_one():
    def ten_names(length, steady):
        varied = {f"step{i}": jittered(i, 100, length, 0.4) for i in range(10)}
        return run(**varied, steady=jittered(10, 100, steady, 0.05))

    gate(ten_names(1000, 2000), ten_names(1400, 2200))
    gate(ten_names(1000, 2000), ten_names(1400, 3000), failing=["steady"])


def test_a_slow_call_in_every_run_is_a_regression():
    old = [run(work=jittered(seed, 100, 100)) for seed in range(3)]
    new = [run(work=[9000] + jittered(seed, 99, 100)) for seed in range(3, 6)]
    assert gate(*old, "vs", *new, failing=("work", "main"))["work"]["cause"] == "slower calls"


def test_new_work_fails_but_a_renamed_scope_does_not():
    old = run(parse=[1000] * 20, draw=[1000] * 20)
    gate(old, run(read=[1000] * 20, draw=[1000] * 20))
    gate(old, run(parse=[1000] * 20, draw=[1000] * 20, check=[1000] * 20), failing=("check", "main"))


def test_seeded_noisy_reruns_pass_and_regressions_fail():
    def noisy(seed, slowdown=1.0):
        delays = random.Random(seed)
        return run(
            **{
                name: [n + 4000 * (delays.random() < 0.005) for n in jittered(f"{seed}{name}", 200, length, 0.3)]
                for name, length in (("major", 300 * slowdown), ("other", 400), ("minor", 20))
            }
        )

    for seed in range(10):
        baseline = noisy(seed)
        gate(baseline, noisy(100 + seed))
        assert diff(baseline, noisy(200 + seed, 1.5), "--fail-above", "20%", status=1)["major"]["fails"]


def test_text_shows_what_changed_and_the_decision():
    old, new = run(work=[1000] * 20, rest=[1000] * 80, once=[9000]), run(
        work=[1500] * 20, rest=[1000] * 80, once=[19000]
    )
    text = lapse("diff", old, new, "--fail-above", "20%", status=1).stdout
    assert text.splitlines()[1].split()[:2] == ["work", "slower"] and "rest" not in text
    assert text.splitlines()[-3:] == [
        "1 of 4 names changed beyond the noise, from 1 old run to 1 new.",
        "FAILED, slower by more than 20%: work.",
        "Over that, but perhaps by chance: once. More runs on each side would tell.",
    ]
    assert lapse("diff", old, old).stdout == "0 of 4 names changed beyond the noise, from 1 old run to 1 new.\n"


def test_top_and_sort_change_the_rows_but_not_the_gate():
    old, new = run(a=[10] * 50, b=[1000] * 50), run(a=[30] * 50, b=[1500] * 50)
    assert list(diff(old, new, "--sort", "percent", "--top", "1")) == ["a"]
    assert list(diff(old, new, "--sort", "name", "--top", "1", "--fail-above", "20%", status=1)) == ["a"]


def test_names_stay_text_in_every_format():
    name = "=a|b <img>\x1b[2J\n*c*"
    arguments = ("diff", run(**{name: [1000] * 20}), run(**{name: [2000] * 20}), "--fail-above", "20%", "--format")
    text, markdown, table = (lapse(*arguments, form, status=1).stdout for form in ("text", "markdown", "csv"))
    assert "\x1b" not in text + markdown and "a|b" not in markdown and " <img>" not in markdown
    assert markdown.startswith("| Name |")
    assert [row["name"].endswith(name) and row["name"][0] != "=" for row in csv.DictReader(io.StringIO(table))].count(
        True
    ) == 1


@pytest.mark.parametrize("operands", ["", "a", "a b c", "a vs", "vs a", "a vs b vs c"])
def test_operands_that_are_not_two_sides_are_refused(operands):
    assert "lapse diff OLD... vs NEW..." in lapse("diff", *operands.split(), status=2).stderr


def test_a_gate_refuses_a_run_that_is_missing_or_has_no_scopes():
    sound = run(work=[1])
    Path("marks.json").write_text('[{"ph": "i", "name": "m", "pid": 1, "tid": 1, "ts": 0}]')
    assert "absent.lapse" in lapse("diff", sound, "absent.lapse", status=2).stderr
    assert (
        "marks.json has no finished scope" in lapse("diff", sound, "marks.json", "--fail-above", "5", status=2).stderr
    )
    assert diff(sound, "marks.json")["work"]["verdict"] == "went"
    assert "--fail-above" in lapse("diff", sound, sound, "--fail-above", "lots", status=2).stderr
