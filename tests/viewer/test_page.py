"""The page of `lapse view`, in real Chromium and Firefox."""
import html
import re
import shlex
from pathlib import Path

import page_traces as traces
import pytest
import sampled
import samples
import written
from harness import LAPSE, lapse, report, run, unsanitized
from waiting import wait_until

pytestmark = unsanitized


def test_opens_on_the_figures_of_the_report(page):
    page.show(samples.shop())
    expected = report("trace.lapse")["scopes"]
    shown = page.run(
        "() => [...document.querySelectorAll('.scopes tbody tr')].map((row) => Object.fromEntries("
        "[...row.querySelectorAll('td')].map((cell) => [cell.className, Number(cell.dataset.value)])))"
    )
    assert sorted(
        zip(page.names(), ([row[key] for key in ("count", "open", "total", "self", "max")] for row in shown))
    ) == sorted(
        (row["name"], [row[key] for key in ("count", "open", "total_ns", "self_ns", "max_ns")]) for row in expected
    )
    assert page.text("h1") == "shop --open" and "never ended" in page.text("#problems dd")


def test_table_sorts_and_searches(page):
    page.show(samples.shop())
    assert page.names()[0] == "frame"
    page.choose("th.self button")
    assert page.names()[:2] == ["request", "query"]
    for query, names in ("PAR", ["parse"]), ("q*y", ["query"]), ("db/*", ["query"]), ("?", ["a", "b"]):
        page.search(query)
        assert sorted(page.names()) == names
    page.press("Escape")
    assert len(page.names()) == len(report("trace.lapse")["scopes"])
    assert page.run("() => document.activeElement.className") == "scopes"


def test_row_leads_to_its_relatives_and_its_slowest_instance(page):
    page.show(samples.shop())
    page.choose(".scopes tbody tr", "query")
    assert "frame" in page.text("#callers .entry") and "parse" in page.text("#callees .entry")
    page.choose("#slowest .entry")
    facts = page.selected()
    assert (facts["Duration"], facts["Source"], facts["table"], facts["Category"]) == (
        "900 ns",
        "db.c:5",
        "users",
        "reads",
    )
    start, end = page.window()
    assert start <= 100 and 1000 <= end < 3000


def test_timeline_shows_colours_and_hovering(page):
    page.show(samples.shop(), at="tab=timeline")
    assert page.pixel(*page.point(900, row=2)) == "#ff6347"
    page.hover(*page.point(900, row=2))
    assert page.facts(".tooltip")["rows"] == "3"
    assert {"main", "worker", "items", "frame"} <= {text.split()[0] for text in page.painted() if text.strip()}


def test_zooming_panning_and_measuring_are_kept_in_the_fragment(page):
    page.show(samples.shop(), at="tab=timeline")
    whole = page.window()
    page.wheel(*page.point(3000), 0, -300, "Control")
    zoomed = page.window()
    assert whole[0] < zoomed[0] < 3000 < zoomed[1] < whole[1]
    page.drag(page.point(3000), page.point(2500), "Shift")
    assert page.window()[0] == pytest.approx(zoomed[0] + 500, abs=10)
    page.press("w")
    assert page.window()[1] - page.window()[0] < zoomed[1] - zoomed[0]
    page.drag(page.point(3200), page.point(3600))
    measured, fragment, window = page.selected(), page.fragment(), page.window()
    assert int(measured["Duration"].split()[0]) == pytest.approx(400, abs=10)
    page.show(Path("trace.lapse"), at=fragment)
    assert page.window() == pytest.approx(window, abs=1) and page.selected() == measured


def test_search_steps_through_matches(page):
    page.show(samples.shop(), at="tab=timeline")
    page.search("parse")
    for place, start in (1, "200 ns"), (2, "300 ns"), (1, "200 ns"):
        page.press("Enter")
        assert (page.text("#timeline output"), page.selected()["Start"]) == (f"{place} of 2 matches", start)


def test_flame_graph_by_keyboard(page):
    page.show(samples.shop())
    page.press("3")
    page.press("ArrowDown")
    assert page.selected()["Total"].startswith("2.00 µs")
    page.press("Enter")
    assert not [text for text in page.painted() if "job" in text]
    page.choose("#flame button", "Bottom-up")
    page.search("parse")
    assert page.text("#flame output").startswith("150 ns")


def test_theme_switches(page):
    page.show(samples.shop(), at="tab=timeline")
    before = page.pixel(*page.point(5800))
    page.choose("button.theme")
    assert abs(int(page.pixel(*page.point(5800))[1:3], 16) - int(before[1:3], 16)) > 150


def test_works_inside_a_notebook(page):
    source = lapse("view", samples.shop().save(), "-o", "-").stdout
    Path("notebook.html").write_text(
        f'<!doctype html><meta charset="utf-8"><iframe srcdoc="{html.escape(source)}"></iframe>'
    )
    page.open(Path("notebook.html"))
    # Firefox may say that a document has loaded before its frame has.
    wait_until(lambda: page.run("() => !!frames[0].document.querySelector('#flame-tab')"), lambda: "the frame's tabs")
    page.run("() => frames[0].document.querySelector('#flame-tab').click()")
    assert page.run("() => [frames[0].document.querySelector('#flame').hidden, frames[0].location.hash]") == [False, ""]


def test_names_stay_text_and_the_network_is_forbidden(page):
    page.show(samples.hostile())
    assert samples.HOSTILE_NAMES[8] in page.names() and len(page.names()) == len(samples.HOSTILE_NAMES)
    for key in "23":
        page.press(key)
    assert page.run("() => document.querySelectorAll('img').length") == 0
    assert "default-src 'none'" in page.run(
        "() => document.querySelector('meta[http-equiv=Content-Security-Policy]').content"
    )


@pytest.mark.parametrize(
    "make,words",
    [(traces.empty, "no events"), (traces.one_mark, "only"), (traces.crowd, "10,000"), (traces.deep, "10,000")],
)
def test_extreme_trace_gives_a_sensible_page(page, stored, make, words):
    page.show(stored(make))
    assert words in page.text("#summary")
    for key, tab in ("2", "#timeline"), ("3", "#flame"):
        page.press(key)
        assert page.texts(f"{tab} .notice") or page.painted()


def test_callers_have_time_under_mutual_recursion(page):
    trace = written.Trace()
    thread = trace.process().thread()
    for start, name in enumerate(["expression", "term"] * 3):
        thread.begin(start * 100, name)
    for end in range(600, 1200, 100):
        thread.end(end)
    page.show(trace)
    page.choose(".scopes tbody tr", "expression")
    assert (page.text("#callers .amount"), page.text("#callees .amount")) == ("700 ns", "900 ns")


def test_long_names_keep_their_function(page):
    pxr, vector = "pxrInternal_v0_25__pxrReserved__::", "std::vector<std::string, std::allocator<std::string> >"
    trace = written.Trace()
    thread = trace.process().thread().begin(0, f"{pxr}UsdStage::Open")
    thread.scope(0, 90, f"{vector} {pxr}Table<{vector}>::insert({vector}, {pxr}TfToken) const").end(1000)
    page.show(trace)
    outer, inner = page.names()
    assert outer == "UsdStage::Open" and "::insert(" in inner and len(inner) <= 80
    for tab in "timeline", "flame":
        page.show(Path("trace.lapse"), at=f"tab={tab}")
        assert "UsdStage::Open" in page.painted()
        assert [text for text in page.painted() if text.startswith("…") and "insert" in text]


def test_templates_are_told_apart_everywhere(page, stored):
    page.show(stored(traces.engine))
    assert {"update", "flush", "skin"} <= set(page.legible(".scopes .qualified > span"))
    page.choose(".scopes tbody tr", "frame")
    assert {"update", "flush"} <= set(page.legible("#callees .qualified > span"))
    page.press("2")
    assert page.painted().count("fiber") == 1
    page.search("think")
    page.press("Enter")
    assert page.selected()["Thread"] == "script fiber"


def test_titles_keep_their_function_and_parts_can_be_resized(page):
    trace = written.Trace()
    thread = trace.process().thread()
    for index, function in enumerate(["update", "flush"]):
        name = f"acme::engine::render::detail::Pipeline<std::vector<float>>::{function}"
        thread.scope(index * 100, index * 100 + 100, name).set(thread.now, name, 1)
    page.show(trace.save(), at="tab=flame")
    assert [text.rpartition("::")[2] for text in page.painted() if "::" in text] == ["update", "flush"]
    page.press("2")
    assert sorted(text.rpartition("::")[2] for text in page.painted() if text[0] == "…") == ["flush", "update"]
    page.drag((196, 400), (600, 400))
    assert name in page.painted() and "titles=600" in page.fragment()
    page.press("1")
    before = page.box("#details")
    page.drag((before["x"], 500), (before["x"] - 200, 500))
    page.run("() => document.querySelector('.split > .divider').focus()")
    page.press("ArrowLeft")
    assert page.box("#details")["width"] == pytest.approx(before["width"] + 224, abs=3)


def test_callees_past_the_first_are_summed_up(page):
    trace = written.Trace()
    thread = trace.process().thread().begin(0, "caller")
    for index in range(80):
        thread.scope(thread.now, thread.now + 10, f"callee {index}")
    thread.end(1000)
    page.show(trace)
    assert page.is_in_sight("#slowest .entry")
    assert page.texts("#callees .entry")[5:] == ["75 more75×750 ns"]
    page.choose("#callees .entry", "75 more")
    assert page.texts("#callees .entry")[50:] == ["30 more30×300 ns"]


@pytest.mark.parametrize("shortest,spread", [(16_000_000, 1_000_000), (16_700_000, 20_000)])
def test_even_durations_give_a_flat_histogram(page, shortest, spread):
    page.show(traces.frames([shortest + spread * index // 1000 for index in range(1000)]))
    bars = page.run(
        "() => [...document.querySelectorAll('.bars > div')].map((e) => e.getBoundingClientRect().toJSON())"
    )
    heights, labels = [bar["height"] for bar in bars], page.texts(".histogram .axis span")
    assert all(left["right"] >= right["left"] - 1 for left, right in zip(bars, bars[1:]))
    assert sum(bar["width"] for bar in bars) == pytest.approx(page.box(".bars")["width"], abs=6)
    assert min(heights[1:-1] or heights) > 0.9 * max(heights)
    assert len(set(labels)) == len(labels) == 4


def test_only_self_time_is_blank_below_many_small_children(page, stored):
    page.show(stored(traces.wide), at="tab=flame")
    box = page.box("#flame canvas")
    row = page.pixels(box["x"] + 12, box["y"] + 12 + 2 * 24 + 3, int(box["width"]) - 24)
    assert row.count(page.ink("paper")) / len(row) == pytest.approx(0.06, abs=0.005)


def test_long_table_keeps_its_row_and_its_marks_in_reach(page, stored):
    page.show(stored(traces.wide))
    page.press("End")
    chosen = page.text("#details h2")
    for key in "21":
        page.press(key)
    assert page.is_in_sight("tr[aria-selected]") and len(page.names()) < 100
    page.choose("th.name button")
    assert page.text("tr[aria-selected] th") == chosen and page.is_in_sight("tr[aria-selected]")
    assert page.is_in_sight(".toolbar .choice")
    page.choose(".toolbar button", "Marks")
    assert page.names() == ["done"]


def test_crash_shows_the_stack_of_each_thread(page, stored):
    page.show(stored(traces.crash))
    page.choose("#ending .link", "Show what was open")
    stacks = page.run(
        "() => [...document.querySelectorAll('.stack')]"
        ".map((e) => [...e.querySelectorAll('bdi')].map((n) => n.textContent))"
    )
    assert stacks == [["outer", "doomed"], ["waiting"]] and page.text(".badge") == "Killed by signal 11"
    page.choose(".stack .entry", "doomed")
    assert page.selected()[""] == "doomed" and "never ended" in page.text("#timeline .warning")


def test_hang_has_its_length_and_its_place(page):
    page.show(traces.hang())
    assert (page.text(".run strong"), page.text(".badge")) == ("3.00 s", "Killed by signal 9")
    assert "2.99 s in wait" in page.text("#ending dd") and "wait (99.6%)" in page.text("#time dd")
    page.press("3")
    page.press("ArrowDown")
    assert (page.selected()[""], page.selected()["Total"]) == ("run", "3.00 s · 100.0%")


def test_forked_processes_are_told_apart(page):
    trace = written.Trace("app", status=0)
    trace.process(pid=100).thread().begin(0, "serve").mark(100, "ready")
    trace.process(pid=101).thread().begin(0, "serve").mark(100, "ready")
    trace.process(pid=102, command="other").thread().begin(0, "serve").mark(100, "ready")
    page.show(trace)
    page.choose("#ending .link", "Show what was open")
    assert sorted(page.texts(".stack h3")) == ["app (pid 100) · main", "app (pid 101) · main", "other · main"]


def test_call_across_a_pause_says_so(page):
    trace = written.Trace("app", status=0)
    thread = trace.process().declare(70, "SWITCH", "uuu", "which number age").thread().begin(0, "frame")
    thread.declared(100, 70, 0, 1, 0).declared(900, 70, 0, 2, 0).end(1000)
    thread.flags |= 64
    page.show(trace)
    assert "Nothing new was recorded for 800 ns. What lies across that is clipped. See" in page.text("#problems dd")
    page.choose("#slowest .entry")
    assert "across a pause" in page.text("#timeline .warning")


def test_search_finds_a_thread(page, stored):
    page.show(stored(traces.crowd), at="tab=timeline")
    page.search("worker 9137")
    assert page.text("#timeline output") == "1 thread" and "worker 9137" in page.painted()
    page.press("Enter")
    assert page.selected()["Thread"] == "worker 9137"


def test_search_compares_fields_as_where_does(page):
    page.show(samples.shop(), at="tab=timeline")
    for query in "rows>3", "rows>=3", "table=users", "table!=users", "rows<1":
        page.search(query)
        expected = sum(row["count"] for row in report("trace.lapse", "--where", query)["scopes"])
        assert int(page.text("#timeline output").split()[0]) == expected


def test_lock_wait_leads_to_its_holder(page):
    trace = written.Trace()
    process = trace.process()
    main, saver = process.thread(), process.thread(name="saver")
    saver.begin(0, "autosave").lock(0, "scene", "acquire").lock(10, "scene", "success")
    saver.lock(800, "scene", "releasing").end(1000)
    main.lock(200, "scene", "acquire").lock(800, "scene", "success").lock(900, "scene", "releasing")
    page.show(trace, at="tab=timeline")
    page.click(*page.point(400))
    assert (page.selected()["Held by"], page.selected()["Which was in"]) == ("saver", "autosave")
    x, y = page.point(500, row=1)
    assert page.ink("danger") in page.pixels(x - 2, y, 5)
    page.press("h")
    assert (page.selected()[""], page.selected()["Thread"]) == ("scenelock held", "saver")


def test_flow_is_an_arrow_that_keys_follow(page):
    trace = written.Trace()
    process = trace.process()
    process.thread().begin(0, "accept").flow_start(100, "request", 7).flow_start(150, "other", 8).end(1000)
    process.thread(name="worker").begin(0, "serve").flow_step(100, 7).flow_end(900, 7).end(1000)
    page.show(trace, at="tab=timeline")
    page.click(*page.point(500, below=12))
    x, y = page.point(100, below=12)
    assert page.selected()[""] == "accept" and page.ink("accent") in page.pixels(x - 2, y, 5)
    visited = []
    for key in "]][[":
        page.press(key)
        visited.append((page.selected()["Point"], page.selected()["Thread"]))
    assert [point for point, _ in visited] == ["step, 2 of 3", "end, 3 of 3", "step, 2 of 3", "start, 1 of 3"]
    assert [thread for _, thread in visited] == ["worker"] * 3 + ["main"]


def test_thinned_trace_has_true_figures_and_says_how_to_see_more(page, stored):
    assert "not every event fits" in page.show(stored(traces.large), "--max-size", "1MiB")
    assert 0.4 < Path("page.html").stat().st_size / 2**20 <= 1 and "400,000" in page.text(".scopes")
    page.press("2")
    page.search(page.run("() => document.querySelector('.scopes tbody .name').title"))
    assert page.text("#timeline output").startswith("400,000 matches, some drawn as density")
    page.search("size>1")
    assert "perhaps more" in page.text("#timeline output")
    start, end = page.window()
    page.open(Path("page.html"), f"tab=timeline&from={(start + end) // 2}&to={(start + end) // 2 + 1000}")
    command = shlex.split(page.text("#thinning code"))[1:]
    assert "not every event fits" not in run(LAPSE, *command, "--max-size", "1MiB", "-o", "more.html").stderr


def test_thinned_counter_gives_bounds_that_hold(page, stored):
    page.show(stored(traces.counting), "--max-size", "1MiB", at="tab=timeline&from=500000&to=500100")
    for ns in 500_015, 500_045, 500_075:
        page.hover(*page.point(ns))
        bounds = [float(number) for number in re.findall(r"[\d.]+", page.facts(".tooltip")["Value"])]
        assert bounds[0] <= ns // 10 + 0.5 <= bounds[-1] < bounds[0] + 20
    assert "changes of level" in page.facts(".tooltip")[""]


def test_cut_flame_graph_has_true_percentages(page, stored):
    page.show(stored(traces.wide), "--max-size", "1MiB", at="tab=flame")
    assert "widest bars" in page.text("#flame .notice")
    page.press("ArrowDown")
    assert page.selected()["Total"].endswith("100.0%") and page.selected()["Self"].endswith("6.0%")
    page.search("child")
    shares = [float(share) for share in re.findall(r"([\d.]+)%", page.text("#flame output"))]
    assert shares[0] <= 94 <= shares[-1] < 95


def test_back_undoes_one_step(page):
    page.show(samples.shop())
    page.choose("#callees .entry", "query")
    page.choose("#slowest .entry")
    framed = page.window()
    page.press("0")
    page.back()
    assert page.window() == framed
    page.back()
    assert page.text("#details h2") == "querydb"
    page.back()
    assert page.text("#details h2") == "frame"
    for key in "3", "ArrowDown", "Enter":
        page.press(key)
    assert "job" not in page.painted()
    page.back()
    assert "job" in page.painted()


def test_address_keeps_folds_and_the_bar_that_keys_chose(page):
    page.show(samples.shop(), at="tab=timeline")
    for key in "ArrowDown", "c", "3", "ArrowDown", "ArrowDown":
        page.press(key)
    chosen = page.selected()
    page.open(Path("page.html"), page.fragment())
    assert page.selected() == chosen and chosen[""] == "querydb"
    page.press("2")
    assert "frame" in page.painted() and "query" not in page.painted()


def test_selection_shows_over_a_measurement_and_escape_undoes_each(page):
    page.show(samples.shop(), at="tab=timeline&find=parse")
    page.drag(page.point(3200), page.point(3600))
    page.hover(*page.point(900, row=2))
    assert page.facts(".tooltip")
    page.press("ArrowRight")
    assert not page.facts(".tooltip") and page.selected()["Thread"] == "main"
    page.press("Escape")
    assert page.selected()[""] == "Measured"
    page.press("Escape")
    assert not page.selected() and page.text("#timeline output") == "2 matches"
    page.press("Escape")
    assert page.text("#timeline output") == ""


def test_long_times_and_ranges_are_as_in_the_terminal(page):
    trace = written.Trace()
    thread = trace.process().thread().begin(0, "job").range_start(0, "upload", 1)
    thread.range_end(30 * 60 * 10**9, 1).end(20 * 3600 * 10**9)
    page.show(trace)
    totals = page.texts("td.total")
    assert totals == ["20.0 h", "30.0 min"] and all(text in lapse("report").stdout for text in totals)
    assert "upload" in page.text("#callees")
    for key in "3", "ArrowDown", "ArrowDown":
        page.press(key)
    assert page.selected()[""].startswith("uploadrange")


def test_opens_on_the_answer(page):
    page.show(traces.hitch())
    assert "draw (59.3%), load (40.7%" in page.text("#time dd") and "None" in page.text("#sound dd")
    [cause] = report("trace.lapse", "--view", "slowest", "--name", "frame", "--top", "1")["slowest"][0]["causes"]
    assert page.text("#slow dd") == f"A call of frame took 40.0 ms, where 5.00 ms is typical: {cause['text']}."
    assert page.is_in_sight("#sound dd") and page.is_in_sight("tr[aria-selected]") and page.is_in_sight(".plot")
    page.choose("#slow .link")
    assert "blocked in frame > load" in page.text("#causes")
    page.choose("#time .link", "draw")
    assert page.text("#details h2") == "draw"


def test_cause_names_a_template_by_its_class(page):
    trace = written.Trace()
    thread = trace.process().thread()
    for calls in 1, 1, 9, 1, 1:
        thread.begin(thread.now, "frame")
        for _ in range(calls):
            thread.scope(thread.now, thread.now + traces.MS, "acme::render::Pipeline<std::vector<float>>::skin")
        thread.end(thread.now)
    page.show(trace)
    assert page.text("#slow dd").endswith("8.00 ms in frame > Pipeline::skin, from more calls: 9 instead of 1.")


def test_chart_has_a_budget_and_its_spike_opens_the_call(page):
    page.show(traces.hitch())
    page.choose("#chart input")
    page.type("10")
    plot, line = page.box(".plot"), page.box(".budget")
    assert page.text("#chart output") == "1 call over"
    assert plot["bottom"] - line["bottom"] == pytest.approx(plot["height"] / 4, abs=2)
    page.click(plot["x"] + plot["width"] * (0.01 + 0.98 * 50 / 130) + 3, plot["y"] + 30)
    beside = ["This callTypical", "In all40.0 ms5.00 ms", "load36.0 ms1.00 ms", "draw4.00 ms4.00 ms"]
    assert page.texts("#beside .entry") == beside
    page.press("Escape")
    page.run("() => document.querySelector('.plot').focus()")
    page.press("Enter")
    assert page.texts("#beside .entry") == beside


def test_usage_is_in_the_table_the_details_and_the_lane(page):
    page.show(traces.hitch())
    assert [page.texts(f"td.{part}")[0] for part in ("cpu", "blocked", "preempted")] == [
        "98.0 ms",
        "35.0 ms",
        "2.00 ms",
    ]
    assert "Blocked 35.0 ms" in page.text("#details .usage")
    page.choose("#slowest .entry")
    assert "CPU 5.00 ms Blocked 35.0 ms" in page.text(".selection .usage")
    page.press("0")
    strip = [page.point(ms * 10**6, below=-11) for ms in (32, 70, 134)]
    assert [page.pixel(x, y + 2) for x, y in strip] == [page.ink(part) for part in ("cpu", "blocked", "preempted")]
    page.hover(*strip[1])
    assert page.facts(".tooltip")["Blocked"] == "35.0 ms"


def test_samples_are_below_their_scopes_and_in_a_call_or_an_interval(page):
    page.show(sampled.game())
    assert "Samples found the CPU in load" in page.text("#time dd")
    page.choose("#slowest .entry")
    assert "25 samples" in page.text(".selection .sampled h3")
    assert page.texts(".selection .sampled .entry")[0] == "loadfrom step~20.0 µs80.0%"
    page.open(Path("page.html"), "tab=timeline&measure=0_4000")
    assert sorted(page.texts(".sampled .name")) == ["draw", "mix"]
    page.press("3")
    path = []
    for _ in range(3):
        page.press("ArrowDown")
        path.append(page.text("#flame .selection .name"))
    assert path == ["frame", "step", "load"] and page.selected()["Samples"] == "20"


def test_comparison_has_verdicts_distributions_and_colours(page):
    for name, load_ns in ("old", 1_000_000), ("new", 3_000_000):
        traces.steady(load_ns, f"{name} {samples.HOSTILE_NAMES[8]}").save(f"{name}.lapse")
    operands = "old.lapse", "new.lapse", "--fail-above", "10%"
    lapse("diff", *operands, "--format", "html", "-o", "page.html", status=1)
    page.open(Path("page.html"))
    assert lapse("diff", *operands, status=1).stdout.splitlines()[-1] in page.text("#failed dd")
    verdicts = dict(zip(page.texts(".scopes tbody th"), page.texts("td.verdict")))
    assert (verdicts["load"], verdicts["draw"], verdicts[f"old {samples.HOSTILE_NAMES[8]}"]) == (
        "slower",
        "same",
        "went",
    )
    assert page.texts("#better dd") == []
    page.choose("#worse .link", "load")
    assert "Total100 ms300 ms+200.0%" in page.texts("#beside .entry")
    assert page.box(".bars .old")["right"] < page.box(".bars .new")["left"]
    page.press("2")
    box = page.box("#flame canvas")
    draw, load = (bytes.fromhex(page.pixel(box["width"] * part, box["y"] + 62)[1:]) for part in (0.3, 0.8))
    assert max(draw) - min(draw) < 5 and load[0] > load[2] + 60
    page.click(box["width"] * 0.8, box["y"] + 70)
    assert page.selected() == {"": "load", "Old": "100 ms", "New": "300 ms", "Change": "+200.0%"}
