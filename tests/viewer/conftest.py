"""Opens what `lapse view` writes in real Chromium and Firefox. A test fails if its page logs an error."""
import re
import sys
from contextlib import closing
from pathlib import Path

import pytest

import harness

sys.path.append(str(harness.ROOT / "bench"))
import browser  # noqa: E402

# The timeline's layout, in pixels.
GUTTER, RIGHT_MARGIN = 196, 10
FIRST_ROW, ROW = 94, 19  # the first is the middle of the first lane's top row


class Viewer(browser.Page):
    def show(self, trace, *flags, at=""):
        """`trace` is a path or a written.Trace, and `at` a fragment. Returns what `lapse view` said."""
        said = harness.lapse("view", trace if isinstance(trace, Path) else trace.save(), "-o", "page.html", *flags)
        self.open(Path("page.html"), at)
        return said.stderr

    def texts(self, selector):
        """Of the elements that are on show."""
        return self.run(
            "(s) => [...document.querySelectorAll(s)].filter((e) => e.checkVisibility())" ".map((e) => e.textContent)",
            selector,
        )

    def text(self, selector):
        [text] = self.texts(selector)
        return text

    def box(self, selector, text=""):
        return self.run(
            """(s, text) => {
          const found = [...document.querySelectorAll(s)]
              .find((e) => e.checkVisibility() && e.textContent.includes(text));
          found.scrollIntoView({ block: "nearest" });
          return found.getBoundingClientRect().toJSON();
        }""",
            selector,
            text,
        )

    def choose(self, selector, text=""):
        box = self.box(selector, text)
        self.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def search(self, query):
        """As if pasted, since a key at a time would search for each start of it."""
        self.run("() => document.querySelector('section:not([hidden]) [type=search]').select()")
        self.run("() => document.querySelector('section:not([hidden]) [type=search]').focus()")
        self.run("(query) => document.execCommand('insertText', false, query)", query)

    def legible(self, selector):
        """The texts of those elements that are not cut short."""
        return self.run(
            "(s) => [...document.querySelectorAll(s)].filter((e) => e.checkVisibility() && e.clientWidth"
            " && e.scrollWidth <= e.clientWidth + 1).map((e) => e.textContent)",
            selector,
        )

    def is_in_sight(self, selector):
        return self.run(
            """(s) => {
          const found = document.querySelector(s);
          const { x, y, width, height } = found.getBoundingClientRect();
          return found.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }""",
            selector,
        )

    def back(self):
        self.run("() => new Promise((done) => { onpopstate = () => done(); history.back(); })")

    def selected(self):
        return self.facts("section:not([hidden]) .selection")

    def names(self):
        return self.texts(".scopes tbody .name > bdi:not(.domain)")

    def facts(self, selector):
        """A box's heading, under "", and its terms and values. Empty if it is not on show."""
        terms = dict(zip(self.texts(f"{selector} dt"), self.texts(f"{selector} dd")))
        return {"": title for title in self.texts(f"{selector} h2")} | terms

    def fragment(self):
        """Timers fire in order, so this one follows the page's own."""
        return self.run("() => new Promise((done) => setTimeout(() => done(location.hash.slice(1)), 160))")

    def window(self):
        """The nanoseconds that the timeline shows."""
        label = self.run("() => document.querySelector('#timeline canvas').ariaLabel")
        return tuple(int(number.replace(",", "")) for number in re.findall(r"-?\d[\d,]*", label))

    def point(self, ns, row=0, below=0):
        """Where a time is, in a row of the first lane or some pixels below that."""
        box = self.box("#timeline canvas")
        start, end = self.window()
        width = box["width"] - GUTTER - RIGHT_MARGIN
        return box["x"] + GUTTER + (ns - start) / (end - start) * width, box["y"] + FIRST_ROW + row * ROW + below

    def pixels(self, x, y, width):
        """Of the canvas, from a point on the screen to its right."""
        return self.run(
            """async (x, y, width) => {
          await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
          const canvas = document.querySelector("section:not([hidden]) canvas");
          const { left, top } = canvas.getBoundingClientRect();
          const probe = new OffscreenCanvas(width, 1).getContext("2d");
          probe.drawImage(canvas, -Math.floor(x - left), -Math.floor(y - top));
          return [...new Uint32Array(probe.getImageData(0, 0, width, 1).data.buffer)].map((pixel) =>
            "#" + [0, 8, 16].map((shift) => (pixel >> shift & 255).toString(16).padStart(2, "0")).join(""));
        }""",
            x,
            y,
            width,
        )

    def pixel(self, x, y):
        return self.pixels(x, y, 1)[0]

    def ink(self, name):
        return self.run("(name) => getComputedStyle(document.body).getPropertyValue(name).trim()", f"--{name}")

    def painted(self):
        """The texts that the canvas on show draws, from the top."""
        return self.run(
            """async () => {
          const { prototype } = CanvasRenderingContext2D;
          const { fillText } = prototype;
          const drawn = [];
          prototype.fillText = (text, x, y) => drawn.push([y, x, text]);
          const redraw = () => {
            document.querySelector("section:not([hidden]) .surface").dispatchEvent(new Event("scroll"));
            return new Promise((done) => requestAnimationFrame(done));
          };
          await redraw();
          prototype.fillText = fillText;
          await redraw();
          return drawn.sort((a, b) => a[0] - b[0] || a[1] - b[1]).map(([, , text]) => text);
        }"""
        )


@pytest.fixture(scope="session", params=browser.KINDS)
def tab(request):
    harness.require(browser.find(request.param), f"{request.param} with Puppeteer")
    harness.isolated()
    with closing(Viewer(request.param)) as viewer:
        yield viewer


@pytest.fixture
def page(tab):
    yield tab
    assert tab.errors() == []


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """Makes a trace of page_traces.py once, for all the cases and both browsers."""
    folder = tmp_path_factory.mktemp("traces")

    def path_of(make):
        path = folder / f"{make.__name__}.lapse"
        if not path.exists():
            made = make()
            made.rename(path) if isinstance(made, Path) else made.save(path)
        return path

    return path_of
