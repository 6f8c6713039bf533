"""The exports in speedscope's own page, which then saves what it made of them."""
import base64
import json
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
import written
from harness import ROOT, lapse, peer, require, unsanitized

sys.path.append(str(ROOT / "bench"))
import browser  # noqa: E402

pytestmark = unsanitized

# The browser has no GPU, so the page draws on a WebGL context that accepts anything.
NO_DRAWING = """
    const anything = new Proxy(function () {}, {
      get: (_, key) => (key === Symbol.toPrimitive ? () => 1 : anything), apply: () => anything });
    const { getContext } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.getContext = function (kind) {
      return kind === "2d" ? getContext.call(this, kind) : anything;
    };"""

SAVE = """async (name) => {
    while (!document.title.includes(name) && !document.body.innerText.includes("Something went wrong"))
      await new Promise((done) => setTimeout(done, 20));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    HTMLAnchorElement.prototype.click = () => {};
    let saved;
    URL.createObjectURL = (blob) => ((saved = blob), "");
    [...document.querySelectorAll("div")].findLast((div) => div.textContent.endsWith("Export")).click();
    return saved.text();
}"""


@pytest.fixture(scope="module")
def page():
    require(browser.find(), "Chromium with Puppeteer")
    with closing(browser.Page()) as tab:
        tab.prepare(NO_DRAWING)
        yield tab


def load(page, path):
    """As speedscope's command opens a file."""
    script = Path("profile.js").resolve()
    script.write_text(
        f"speedscope.loadFileFromBase64('{path}', '{base64.b64encode(Path(path).read_bytes()).decode()}')"
    )
    page.open(peer("speedscope") / "node_modules/speedscope/dist/release/index.html", f"localProfilePath={script}")
    saved = json.loads(page.run(SAVE, path))
    # Its drawing throws, on the stand-in for WebGL. What it finds wrong with a file, it logs.
    assert [error for error in page.errors() if not error.startswith("uncaught")] == []
    return saved


def totals_ns(saved):
    """For each path, the time for which it was open."""
    found = Counter()
    for profile in saved["profiles"]:
        scale, stack = {"microseconds": 1000, "none": 1}[profile["unit"]], []
        for event in profile["events"]:
            if event["type"] == "O":
                stack.append((saved["shared"]["frames"][event["frame"]]["name"].split(" {")[0], event["at"]))
            else:
                path = ";".join(name for name, _ in stack)
                found[path] += round((event["at"] - stack.pop()[1]) * scale)
    return {path: total for path, total in found.items() if total}


def test_speedscope_shows_every_scope_where_it_belongs(page):
    trace = written.Trace()
    process = trace.process()
    main = process.thread(name="main").mark(0, "start").range_start(1, "download", 1)
    for start in range(10**6, 10**6 + 3000, 1000):
        main.begin(start, "frame").scope(start, start + 100, "update").flow_start(start + 150, "job", start + 1)
        main.scope(start + 200, start + 200, "empty", domain="db", fields={"rows": 0})
        main.begin(start + 300, "draw").scope(start + 400, start + 500, "draw").end(start + 900).end(start + 900)
    main.range_end(2 * 10**6, 1).set(2 * 10**6, "level", 1)
    process.thread(name="worker").scope(50, 750, "load " + "a" * 80).flow_end(3 * 10**6, 10**6 + 1)
    lapse("export", trace.save(), "-o", "trace.json")
    assert totals_ns(load(page, "trace.json")) == {
        "frame": 2700,
        "frame;update": 300,
        "frame;draw": 1800,
        "frame;draw;draw": 300,
        "load " + "a" * 80: 700,
    }
