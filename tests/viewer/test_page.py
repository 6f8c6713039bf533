"""The page of `lapse view`, in real Chromium."""
import os
import shlex
from pathlib import Path

import pytest
import samples
import written
from harness import LAPSE, lapse, program, record, report, run, unsanitized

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
    assert page.text("h1") == "shop --open" and "never ended" in page.text("#problems")


def test_table_sorts_and_searches(page):
    page.show(samples.shop())
    assert page.names()[0] == "frame"
    page.choose("th.self button")
    assert page.names()[:2] == ["request", "query"]
    page.search("PAR")
    assert page.names() == ["parse"]


def test_row_leads_to_its_relatives_and_its_slowest_instance(page):
    page.show(samples.shop())
    page.choose(".scopes tbody tr", "query")
    assert "frame" in page.text("#callers .entry") and "parse" in page.text("#callees .entry")
    page.choose("#slowest .entry")
    facts = page.facts("#timeline .selection")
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
    page.wheel(*page.point(3000), 0, -300, page.CONTROL)
    zoomed = page.window()
    assert whole[0] < zoomed[0] < 3000 < zoomed[1] < whole[1]
    page.drag(page.point(3000), page.point(2500), page.SHIFT)
    assert page.window()[0] == pytest.approx(zoomed[0] + 500, abs=10)
    page.press("w")
    assert page.window()[1] - page.window()[0] < zoomed[1] - zoomed[0]
    page.drag(page.point(3200), page.point(3600))
    measured, fragment, window = page.facts("#timeline .selection"), page.fragment(), page.window()
    assert int(measured["Duration"].split()[0]) == pytest.approx(400, abs=10)
    page.show(Path("trace.lapse"), at=fragment)
    assert page.window() == pytest.approx(window, abs=1) and page.facts("#timeline .selection") == measured


def test_search_steps_through_matches(page):
    page.show(samples.shop(), at="tab=timeline")
    page.search("parse")
    for place, start in (1, "200 ns"), (2, "300 ns"), (1, "200 ns"):
        page.press("Enter")
        assert (page.text("#timeline output"), page.facts("#timeline .selection")["Start"]) == (
            f"{place} of 2 matches",
            start,
        )


def test_flame_graph_by_keyboard(page):
    page.show(samples.shop())
    page.press("3")
    page.press("ArrowDown")
    assert page.facts("#flame .selection")["Total"].startswith("2.00 µs")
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


def test_crash_leads_to_what_was_open(page):
    page.show(record(program("survival_death"), "by", "segv", status=139))
    assert "Killed" in page.text(".badge")
    page.choose("#problems button")
    assert "doomed" in page.facts("#timeline .selection")[""] and "never ended" in page.text("#timeline .warning")


def test_names_stay_text_and_the_network_is_forbidden(page):
    page.show(samples.hostile())
    assert samples.HOSTILE_NAMES[8] in page.names() and len(page.names()) == len(samples.HOSTILE_NAMES)
    for key in "23":
        page.press(key)
    assert page.run("() => document.querySelectorAll('img').length") == 0
    assert "default-src 'none'" in page.run(
        "() => document.querySelector('meta[http-equiv=Content-Security-Policy]').content"
    )


def extreme(kind):
    trace = written.Trace("app")
    process = trace.process()
    if kind == "marks":
        process.thread().mark(5, "only")
    for _ in range(10000 if kind == "threads" else 0):
        process.thread().scope(0, 1000, "work")
    if kind == "depth":
        return record(program("record_events"), "deep", 10000)
    return trace


@pytest.mark.parametrize(
    "kind,words", [("empty", "no events"), ("marks", "only"), ("threads", "10,000"), ("depth", "10,000")]
)
def test_extreme_trace_gives_a_sensible_page(page, kind, words):
    page.show(extreme(kind))
    assert words in page.text("#summary")
    for key, tab in ("2", "#timeline"), ("3", "#flame"):
        page.press(key)
        assert page.texts(f"{tab} .notice") or page.painted()


def test_large_trace_is_thinned_and_says_how_to_see_more(page):
    trace = record(program("record_events"), "threads", 200000, 2)
    assert "not every event fits" in page.show(trace, "--max-size", "1MiB")
    assert Path("page.html").stat().st_size <= 1 << 20 and "400,000" in page.text(".scopes")
    page.press("2")
    for _ in range(5):
        page.wheel(*page.point(sum(page.window()) / 2), 0, -400, page.CONTROL)
    assert "density" in page.text("#thinning")
    assert (
        "not every event fits"
        not in run(LAPSE, *shlex.split(page.text("#thinning code"))[1:], "--max-size", "1MiB", "-o", "more.html").stderr
    )


def test_browser_opens_only_without_an_output():
    samples.shop().save()
    os.mkfifo("opened")
    browser = {"BROWSER": "sh -c 'echo \"$0\" > opened'"}
    lapse("view", "-o", "page.html", env=browser)
    lapse("view", env=browser)
    assert Path("opened").read_text() == f"{Path('trace.html').resolve()}\n"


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
    thread.scope(0, 60, f"{vector} {pxr}Table<{vector}>::insert({vector}, {pxr}TfToken) const").end(1000)
    page.show(trace)
    outer, inner = page.names()
    assert outer == "UsdStage::Open" and "::insert(" in inner and len(inner) <= 80
    for tab in "timeline", "flame":
        page.show(Path("trace.lapse"), at=f"tab={tab}")
        assert "UsdStage::Open" in page.painted()
        assert [text for text in page.painted() if text.startswith("…") and "insert" in text]
