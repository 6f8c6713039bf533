"""lapse diff, on written traces whose every duration is known."""
import csv
import io
import random
from pathlib import Path

import pytest

from comparing import diff, failures, gate, jittered, judge, run
from harness import lapse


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
        ("boxed", "slower", "fewer, slower calls", 0),
        ("busy", "slower", "more calls", 8_000_000),
        ("fast", "faster", "faster calls", -6_000_000),
        ("slow", "slower", "slower calls", 5_000_000),
        ("both", "slower", "more, slower calls", 3_000_000),
        ("born", "appeared", "", 2_000_000),
        ("gone", "went", "", -1_000_000),
        ("same", "same", "", 200_000),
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


def test_a_slowdown_that_all_names_share_fails_and_is_said_to_look_like_drift():
    def ten_names(length, **others):
        return run(**{f"step{i}": [length] * 40 for i in range(10)} | others)

    everything = ["main", *(f"step{i}" for i in range(10))]
    gate(ten_names(1000), ten_names(1400), failing=everything)
    assert "can't tell that from the machine's drift" in lapse("diff", ten_names(1000), ten_names(1400)).stdout
    assert judge(ten_names(1000), ten_names(1400))["may_be_drift"]
    assert not judge(ten_names(1000), ten_names(1000, step3=[2100] * 40))["may_be_drift"]
    replicated = ten_names(1000), ten_names(1010), "vs", ten_names(1400), ten_names(1410)
    gate(*replicated, failing=everything)
    assert not judge(*replicated)["may_be_drift"]


@pytest.mark.parametrize("new, fails", [((1272, 1372, 1472), False), ((1340, 1440, 1540), True)])
def test_runs_are_judged_by_students_t(new, fails):
    """The standard error is 81.6, and t for 4 degrees of freedom at a third of 1% is 5.17: the noise is 422."""
    sides = [[run(load=[length]) for length in side] for side in ((900, 1000, 1100), new)]
    gate(*sides[0], "vs", *sides[1], failing=("load", "main") if fails else ())


def test_strict_fails_what_one_run_cannot_decide():
    old, new = run(load=[1000]), run(load=[3000])
    assert gate(old, new)["load"]["undecided"]
    gate(old, new, flags=["--strict"], failing=("load", "main"))
    gate(old, old, flags=["--strict"])
    assert "needs --fail-above" in lapse("diff", old, new, "--strict", status=2).stderr


def test_a_rows_words_and_numbers_agree():
    old, new = run(parse=([100_000] + [1000] * 19) * 10), run(parse=[1860] * 200)
    row = diff(old, new)["parse"]
    assert row["change_percent"] < 0
    assert [row[key] for key in ("verdict", "cause", "figure", "old_figure", "new_figure")] == [
        "slower",
        "slower calls",
        "typical call",
        pytest.approx(1e6, rel=0.01),
        pytest.approx(1.86e6, rel=0.01),
    ]
    [line] = [line for line in lapse("diff", old, new).stdout.splitlines() if line.startswith("parse")]
    assert line.split()[1:4] == ["slower", "typical", "call"] and "-" not in line


@pytest.mark.parametrize(
    "change, failing",
    [
        (lambda lengths: lengths, ""),
        (lambda lengths: [n * 3 // 2 for n in lengths], "total self mean median p90 p99"),
        (lambda lengths: lengths + lengths[:500], "total self count"),
        (lambda lengths: [n * (8 if i % 25 == 0 else 1) for i, n in enumerate(lengths)], "total self mean p99"),
        (lambda lengths: [n * (3 if i % 5 == 0 else 1) for i, n in enumerate(lengths)], "total self mean p90 p99"),
    ],
)
def test_each_metric_judges_its_own_figure_alone(change, failing):
    old, new = run(work=jittered(1, 1000, 1000, 0.05)), run(work=change(jittered(2, 1000, 1000, 0.05)))
    for metric in "total self mean median p90 p99 count".split():
        found = failures(old, new, "--metric", metric)
        assert (("calls", "work", metric) in found) == (metric in failing.split()), metric
        assert {figure for _, _, figure in found} <= {metric}
        assert metric not in ("self", "count") or not any(name == "main" for _, name, _ in found)


def test_metric_that_cannot_be_judged_is_refused_with_the_reason():
    sound = run(work=[1])
    assert "needs readings of CPU time" in lapse("diff", sound, sound, "--metric", "cpu", status=2).stderr
    assert "p99" in lapse("diff", sound, sound, "--metric", "p95", status=2).stderr


def test_a_name_that_vanished_is_pointed_out_if_it_was_large():
    old, new = run(check=[1000] * 20, tiny=[1] * 20, draw=[1000] * 20), run(draw=[1000] * 20)
    assert "Vanished, and so not judged: check." in lapse("diff", old, new, "--fail-above", "10%").stdout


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
    [cell] = [row["name"] for row in csv.DictReader(io.StringIO(table)) if row["name"] != "main"]
    assert cell == "'" + name.replace("\x1b", "\\x1b")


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
