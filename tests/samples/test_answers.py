"""What the views, the exports and diff say of samples."""
import json
import re
import shutil

import pytest
import sampled
import written
from harness import ROOT, lapse, perfetto, report, require, run, sql


def functions(trace, *flags):
    return {row["name"]: row for row in report(trace, "--view", "functions", *flags)["functions"]}


def folded(trace, *flags):
    lines = lapse("export", trace, "--format", "folded", *flags).stdout.splitlines()
    return {path: int(time) for path, time in (line.rsplit(" ", 1) for line in lines)}


def only_sampled(*stacks, path="trace.lapse", **options):
    trace = written.Trace()
    sampler = sampled.Sampler(trace, **options)
    for time, (stack, weight) in enumerate(stacks):
        sampler.add(time, stack, weight=weight)
    return trace.save(path)


def test_functions_have_their_figures_lines_and_callers():
    found = report(sampled.game().save(), "--view", "functions")
    assert (found["samples"], found["sampled_cpu_ns"], found["sampler"]) == (35, 35_000, "written")
    assert [(row["name"], row["self_samples"], row["total_samples"]) for row in found["functions"]] == [
        *[("load", 20, 20), ("draw", 6, 6), ("mix", 4, 4), ("read", 3, 3), ("idle", 2, 2)],
        *[("_start", 0, 31), ("main", 0, 31), ("step", 0, 29), ("clone", 0, 4)],
    ]
    load, step = found["functions"][0], found["functions"][7]
    assert (load["module"], load["file"], load["line"], load["self_cpu_ns"]) == ("app", "/src/app.c", 10, 20_000)
    assert [(line["line"], line["self_samples"]) for line in load["lines"]] == [(12, 15), (13, 5)]
    assert [(line["line"], line["total_samples"]) for line in step["lines"]] == [(31, 20), (30, 6), (32, 3)]
    assert load["callers"] == [{"name": "step", "module": "app", "samples": 20}]
    assert [row["name"] for row in found["functions"] if row["inlined"]] == ["read"]


def test_recursion_counts_once_and_a_line_is_one_whether_inlined_or_not():
    rows = functions(only_sampled(("main f:11 g f:11 g f:12", 3), ("main *f:12", 2)))
    assert (rows["f"]["self_samples"], rows["f"]["total_samples"], rows["f"]["inlined"]) == (5, 5, False)
    assert [(each["name"], each["samples"]) for each in rows["f"]["callers"]] == [("main", 5), ("g", 3)]
    assert [(each["line"], each["total_samples"]) for each in rows["f"]["lines"]] == [(12, 5), (11, 3)]


def test_kernel_time_cut_stacks_and_empty_ones_have_rows():
    trace = written.Trace()
    sampled.Sampler(trace).add(1, "main read", kernel=True, weight=9).add(2, "f", cut=True).add(3, "")
    assert folded(trace.save()) == {"main;read;[kernel]": 9000, "[cut];f": 1000, "[unknown]": 1000}


def test_name_shows_a_functions_callers_and_lines_and_keeps_its_share():
    text = lapse("report", sampled.game().save(), "--view", "functions", "--name", "load")
    words = [line.split() for line in text.stdout.splitlines()]
    assert words[1][:6] == ["load", "app", "20", "57.1%", "20", "57.1%"] and text.stderr == ""
    assert ["step", "20", "100.0%"] in words and ["app.c:13", "5", "5", "25.0%"] in words
    assert "Did you mean 'load'" in lapse("report", "--view", "functions", "--name", "laod").stderr


def test_sort_and_top():
    assert list(functions(sampled.game().save(), "--sort", "total", "--top", "3")) == ["_start", "main", "step"]
    assert list(functions("trace.lapse", "--sort", "name", "--top", "2")) == ["_start", "clone"]


def test_plain_report_shows_functions_only_if_there_are_no_scopes():
    plain = lapse("report", only_sampled(("main work", 3), note="A note."))
    assert plain.stdout == lapse("report", "--view", "functions").stdout and plain.stderr == ""
    assert "Estimated from 3 samples (written)" in plain.stdout and "A note." in plain.stdout
    assert report("trace.lapse")["scopes"] == [] and report("trace.lapse")["functions"][0]["name"] == "work"
    assert "functions" not in report(sampled.game().save(), "--name", "absent")


def test_view_that_needs_annotations_says_so():
    only_sampled(("main work", 3))
    for view in "why", "slowest", "stacks":
        assert f"only samples, and --view {view} needs annotations" in lapse("report", "--view", view).stderr
    assert lapse("report", "--view", "tree").stderr == ""
    assert "only samples" not in lapse("report", sampled.game().save(), "--view", "why").stderr


def test_unsampled_trace_says_how_to_get_samples():
    trace = written.Trace()
    trace.process().thread().scope(0, 10, "work")
    assert "--sample" in lapse("report", trace.save(), "--view", "functions").stderr
    assert [report("trace.lapse", "--view", "functions")[key] for key in ("functions", "sampler")] == [[], None]


def test_tree_goes_on_below_a_scope_and_marks_estimates():
    rows = report(sampled.game().save(), "--view", "tree", "--inside", "frame")["tree"]
    assert [(row["depth"], row["name"], row["total_ns"], row["estimated"], row["samples"]) for row in rows] == [
        (1, "frame", 30_000, False, 0),
        (2, "step", 26_000, True, 26),
        (3, "load", 20_000, True, 20),
        (3, "draw", 6000, True, 6),
        (2, "upload", 3000, False, 0),
        (3, "step", 3000, True, 3),
        (4, "read", 3000, True, 3),
    ]
    assert (rows[0]["self_ns"], rows[0]["percent"]) == (27_000, 100)
    text = lapse("report", "--view", "tree").stdout
    assert "~ load" in text and "estimates" in text and "~ frame" not in text
    assert "~" not in lapse("report", "--view", "tree", "--no-samples").stdout


def test_call_site_says_which_function_holds_the_scope():
    trace = written.Trace()
    trace.process().thread().scope(0, 1000, "work", file="../app.c", line=40)
    sampled.Sampler(trace).add(1, "_start main:20 holder:41 a:11 b:12")
    assert folded(trace.save()) == {"work;holder;a;b": 1000}


def test_bottom_up_tree_leads_from_a_function_to_its_scope():
    rows = report(sampled.game().save(), "--view", "tree", "--bottom-up", "--inside", "frame")["tree"]
    first = next(index for index, row in enumerate(rows) if row["name"] == "load")
    assert [(row["name"], row["estimated"], row["self_ns"]) for row in rows[first:][:3]] == [
        ("load", True, 20_000),
        ("step", True, 20_000),
        ("frame", False, 20_000),
    ]
    assert rows[first]["percent"] == pytest.approx(100 * 20 / 30, abs=0.01)


def test_recursion_folds_among_functions():
    rows = report(only_sampled(("main f g f g", 2), ("main f g f", 1)), "--view", "tree", "--fold-recursion")["tree"]
    assert [(row["name"], row["samples"], row["self_ns"]) for row in rows] == [
        ("main", 3, 0),
        ("f", 3, 1000),
        ("g", 2, 2000),
    ]


def test_folded_export_takes_the_functions_out_of_their_scope():
    assert folded(sampled.game().save()) == {
        "frame": 1000,
        "frame;step;draw": 6000,
        "frame;step;load": 20_000,
        "frame;io/upload;step;read": 3000,
        "_start;main;idle": 2000,
        "clone;mix": 4000,
    }
    assert folded("trace.lapse", "--no-samples") == {"frame": 27_000, "frame;io/upload": 3000}


def test_documented_query_agrees_with_the_view():
    query = (ROOT / "docs/sql.md").read_text().split("```sql\n-- The samples")[1].split("\n", 1)[1].split("```")[0]
    expected = {name: row["total_samples"] for name, row in functions(sampled.game().save()).items()}
    assert dict(sql("trace.lapse", query)) == expected


def test_perfetto_reads_the_samples():
    trace = sampled.game()
    trace.processes[-1].add(50_000, "_start main:22", kernel=True, weight=5)
    lapse("export", trace.save(), "-o", "trace.pftrace")
    query = """SELECT frame.name || ' ' || mapping.name || ' ' || depth || ' ' || tid || ' ' || count(*)
        || ' ' || min(ts)
        FROM perf_sample JOIN thread USING (utid) JOIN stack_profile_callsite AS site ON site.id = callsite_id
        JOIN stack_profile_frame AS frame ON frame.id = frame_id
        JOIN stack_profile_mapping AS mapping ON mapping.id = frame.mapping GROUP BY frame.name
        UNION ALL SELECT name FROM stats WHERE severity != 'info' AND value > 0"""
    assert sorted(line for line, in perfetto("trace.pftrace", " ".join(query.split()))) == [
        "[kernel] / 2 100 5 50000",
        "draw /bin/app 3 100 6 0",
        "idle /bin/app 2 100 2 40000",
        "load /bin/app 3 100 20 10000",
        "mix /bin/app 1 101 4 0",
        "read /bin/app 3 100 3 30000",
    ]
    assert report("trace.pftrace")["scopes"][0]["total_ns"] == 30_000


def pprof(flags, *options):
    require(shutil.which("go"), "go")
    lapse("export", sampled.game().save(), *flags, "-o", "trace.pprof")
    return run("go", "tool", "pprof", *options, "trace.pprof").stdout


def pprof_samples(*flags):
    """The units, and each sample's values, stack and tags. A `+` joins a function to that which it is inlined into."""
    text, locations = pprof(flags, "-raw").split("Samples:\n")[1].split("Mappings\n")[0].split("Locations\n")
    titles = {
        number: "+".join(f"{name}:{line}" for name, line in re.findall(r"(\S+) \S*:(\d+)(?::0)? s=", lines))
        for number, lines in re.findall(r"(\d+): 0x0 M=\d+(.*\n(?: {10}.*\n)*)", locations)
    }
    return text.split()[:2], [
        (int(count), int(time_ns), " ".join(map(titles.get, stack.split())), tags)
        for count, time_ns, stack, tags in re.findall(r"(\d+) +(\d+): (.*)\n(?: +([a-z].*)\n)?", text)
    ]


def test_pprof_has_stacks_with_their_scopes_and_thread():
    units, found = pprof_samples()
    assert units == ["samples/count", "cpu/nanoseconds"]
    assert sum(count for count, *_ in found) == 35
    assert (3, 3000, "read:14+step:32 main:20 _start:0", "scope:[io/upload frame] thread:[main (tid 100)]") in found


def test_pprof_focused_on_a_scope_agrees_with_the_report():
    top = pprof([], "-top", "-sample_index=samples", "-tagfocus=scope=frame")
    rows = re.findall(r"(\d+) +\S+% +\S+% +(\d+) +\S+%  (\S+)", top)
    assert len(rows) == 6 and {name: (int(own), int(total)) for own, total, name in rows} == {
        name: (row["self_samples"], row["total_samples"])
        for name, row in functions("trace.lapse", "--inside=frame").items()
    }


def test_pprof_of_no_samples_has_the_scopes():
    assert pprof_samples("--no-samples") == (
        ["calls/count", "wall/nanoseconds"],
        [(2, 27_000, "frame:0", ""), (1, 3000, "io/upload:0 frame:0", "")],
    )


def test_diff_tells_a_change_from_the_noise_of_sampling():
    only_sampled(("main parse", 1000), ("main draw", 500), ("main old", 100), path="old.lapse")
    only_sampled(("main parse", 400), ("main draw", 260), ("main new", 150), path="new.lapse", period=2000)
    rows = json.loads(lapse("diff", "old.lapse", "new.lapse", "--format", "json").stdout)["functions"]
    assert [(row["name"], row["verdict"], row["change_ns"]) for row in rows] == [
        ("new", "appeared", 300_000),
        ("parse", "faster", -200_000),
        ("old", "went", -100_000),
        ("draw", "noise", 20_000),
        ("main", "same", 0),
    ]
    assert rows[1]["noise_ns"] == pytest.approx(3 * (1000 * 1000**2 + 400 * 2000**2) ** 0.5, rel=1e-4)
    text = lapse("diff", "old.lapse", "new.lapse").stdout
    assert "parse" in text and "draw" not in text and "3 of 5 sampled functions changed" in text
    assert "names changed" not in text


def test_diff_takes_the_spread_between_runs_for_noise():
    for name, weight in ("a", 1000), ("b", 1600), ("c", 1700), ("d", 1500):
        only_sampled(("main", weight), path=name)
    assert (
        json.loads(lapse("diff", *"a b vs c d".split(), "--format", "json").stdout)["functions"][0]["verdict"]
        == "noise"
    )


def test_slowest_names_the_functions_that_a_typical_call_does_not_run():
    trace, ms = written.Trace(), 1_000_000
    thread, sampler = trace.process().thread().usage(0), sampled.Sampler(trace, period=ms)
    for frame in range(20):
        start, extra = frame * 100 * ms, 15 * ms if frame == 7 else 0
        thread.usage(start).begin(start, "frame").begin(start, "update")
        thread.usage(start + 20 * ms + extra).end(start + 20 * ms + extra).end(start + 20 * ms + extra)
        sampler.add(range(start, start + 20 * ms, ms), "main update usual")
        sampler.add(range(start + 20 * ms, start + 20 * ms + extra, ms), "main update rebuild sort compare")
    flags = "--view", "slowest", "--name", "frame", "--top", "2"
    slow, typical = report(trace.save(), *flags)["slowest"]
    assert (slow["cause"], slow["cause_path"], typical["cause_functions"]) == ("slower_calls", ["frame", "update"], [])
    assert slow["cause_functions"] == [
        {"name": "compare", "module": "app", "under": "rebuild", "samples": 15, "excess_ns": 15 * ms}
    ]
    assert "Samples put about 15.0 ms of the excess in compare under rebuild" in lapse("report", *flags).stdout


def test_function_that_calls_itself_is_one_row_of_the_tree():
    rows = report(only_sampled(("main f f f g", 2)), "--view", "tree")["tree"]
    assert [row["name"] for row in rows] == ["main", "f", "g"] and folded("trace.lapse") == {"main;f;f;f;g": 2000}


def test_info_counts_samples():
    found = json.loads(lapse("info", sampled.ragged().save(), "--format", "json").stdout)
    assert found["events"]["samples"] == 8 and [each["state"] for each in found["processes"]] == ["finished", "sampled"]


@pytest.mark.parametrize("names, blocked, is_suggested", [(2, 0, True), (3, 0, False), (1, 95_000_000, False)])
def test_summary_suggests_samples_where_one_name_has_much_cpu_time_of_its_own(names, blocked, is_suggested):
    trace, length = written.Trace(), 100_000_000
    process = trace.process()
    process.entries.append(written.entry(11, 1))
    thread = process.thread().usage(0)
    for index in range(names):
        end = (index + 1) * length
        thread.begin(end - length, f"part {index}").usage(end, blocked=blocked).end(end)
    assert ("lapse record --sample" in lapse("report", trace.save()).stdout) == is_suggested
    sampled.Sampler(trace).add(1, "main")
    assert ("--view functions --inside 'part 0'" in lapse("report", trace.save()).stdout) == is_suggested


def test_summary_points_to_the_samples_of_a_scope_and_not_of_a_range():
    trace, length = written.Trace(), 100_000_000
    process = trace.process()
    process.entries.append(written.entry(11, 1))
    thread = process.thread().range_start(0, "session", 1)
    thread.scope(0, length, "work").range_end(length + 1, 1)
    sampled.Sampler(trace).add(1, "main")
    assert "--view functions --inside work" in lapse("report", trace.save()).stdout


def test_what_needs_annotations_says_what_to_use_instead():
    only_sampled(("main work", 3))
    assert "Add --view tree" in lapse("report", "--by", "thread").stderr
    assert "'work', which is only a sampled function" in lapse("report", "--inside", "work").stderr
    assert lapse("report", "--view", "tree", "--by", "thread", "--name", "work").stderr == ""
    for name in "chrome", "csv":
        assert f"the {name} format has none" in lapse("export", "--format", name).stderr
    for flags in ["--format", "folded"], ["--format", "csv", "--table", "samples"]:
        assert lapse("export", *flags).stderr == ""
    assert lapse("export", sampled.game().save(), "--format", "chrome").stderr == ""
