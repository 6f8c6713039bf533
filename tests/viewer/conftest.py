"""Opens what `lapse view` writes in real Chromium. A test fails if its page logs an error or asks for anything."""
import re
import sys
from pathlib import Path

import pytest

import harness

sys.path.append(str(harness.ROOT / "bench"))
import chromium  # noqa: E402

# The timeline's layout, in pixels.
GUTTER, RIGHT_MARGIN = 196, 10
FIRST_ROW, ROW = 94, 19  # the first is the middle of the first lane's top row


class Viewer(chromium.Page):
    CONTROL, SHIFT = chromium.CONTROL, chromium.SHIFT

    def show(self, trace, *flags, at=""):
        """`trace` is a path or a written.Trace, and `at` a fragment. Returns what `lapse view` said."""
        said = harness.lapse("view", trace if isinstance(trace, Path) else trace.save(), "-o", "page.html", *flags)
        self.check()
        self.open(Path("page.html"), at)
        return said.stderr

    def check(self):
        assert self.errors() == []
        assert len(self.events("Network.requestWillBeSent")) <= 1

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
        self.choose("input")
        self.run("() => document.activeElement.select()")
        self.type(query)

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

    def pixel(self, x, y):
        return self.run(
            """(x, y) => {
          const canvas = document.elementFromPoint(x, y);
          const { left, top } = canvas.getBoundingClientRect();
          const probe = new OffscreenCanvas(1, 1).getContext("2d");
          probe.drawImage(canvas, -Math.floor(x - left), -Math.floor(y - top));
          return "#" + [...probe.getImageData(0, 0, 1, 1).data.slice(0, 3)]
            .map((byte) => byte.toString(16).padStart(2, "0")).join("");
        }""",
            x,
            y,
        )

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


@pytest.fixture(scope="session")
def tab():
    harness.require(chromium.find(), "Chromium")
    with chromium.Browser() as browser:
        yield Viewer(browser)


@pytest.fixture
def page(tab):
    tab.browser.events.clear()
    yield tab
    tab.check()
