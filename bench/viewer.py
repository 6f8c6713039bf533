"""Times `lapse view` on a trace, and then its page in headless Chromium."""
import statistics
from contextlib import closing
from pathlib import Path

import browser
from tools import LAPSE, median_seconds, peak_mib

TITLES = {
    "usable_ms": "From loading until the table is drawn",
    "timeline_ms": "Opening the timeline",
    "redraw_ms": "A pan or zoom, median",
    "redraw_p95_ms": "A pan or zoom, 95th percentile",
}

# A timer that is set in an animation frame fires once that frame has been painted.
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"

SHOW_TIMELINE = f"""async () => {{
  const start = performance.now();
  document.querySelector("#timeline-tab").click();
  await {NEXT_FRAME};
  return performance.now() - start;
}}"""

# Zooms in by a factor of about a million, panning at each step, and out again. Each step starts at the opening of a
# frame, so that no time is spent waiting for one, and ends by reading a pixel back, which forces the canvas to draw.
REDRAW = """async () => {
  const canvas = document.querySelector("#timeline canvas");
  const { left, top, width } = canvas.getBoundingClientRect();
  const at = { clientX: left + width * 0.6, clientY: top + 100, cancelable: true };
  const zoom = (deltaY) => Array(30).fill([{ deltaY, ctrlKey: true }, { deltaX: deltaY / 3 }]).flat();
  const probe = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const times = [];
  const pictures = new Set();
  for (const wheel of [...zoom(-150), ...zoom(150)]) {
    await new Promise((done) => {
      let start;
      requestAnimationFrame(() => (start = performance.now()));
      const before = performance.now();
      canvas.dispatchEvent(new WheelEvent("wheel", { ...at, ...wheel }));
      const handling = performance.now() - before;
      requestAnimationFrame(() => {
        probe.drawImage(canvas, 0, 0, 1, 1);
        probe.getImageData(0, 0, 1, 1);
        setTimeout(() => done(times.push(performance.now() - start + handling)));
      });
    });
    pictures.add(canvas.toDataURL("image/jpeg", 0.1));
  }
  return { times, pictures: pictures.size };
}"""

COUNT = "() => JSON.parse(document.querySelector('#profile').textContent).events"


def time_page(path: Path) -> dict[str, float]:
    with closing(browser.Page()) as page:
        page.open(path)
        usable_ms, rows = page.run("() => [performance.now(), document.querySelectorAll('.scopes tbody tr').length]")
        timeline_ms = page.run(SHOW_TIMELINE)
        redraws = page.run(REDRAW)
        if (errors := page.errors()) or not rows or redraws["pictures"] < 10:
            raise SystemExit(f"the page showed no scopes, or did not redraw: {errors}")
        return {
            "events": page.run(COUNT),
            "usable_ms": round(usable_ms),
            "timeline_ms": round(timeline_ms),
            "redraw_ms": round(statistics.median(redraws["times"]), 1),
            "redraw_p95_ms": round(statistics.quantiles(redraws["times"], n=20)[-1], 1),
        }


def measure(trace: Path) -> dict[str, float]:
    """Without Chromium, there are only the figures of writing the page."""
    page = Path("page.html")
    command = (LAPSE, "view", trace, "-o", page)
    figures = {"write_s": median_seconds(*command, runs=3), "peak_mib": peak_mib(*command)}
    return figures | {"page_mib": page.stat().st_size / 2**20} | (time_page(page) if browser.find() else {})
