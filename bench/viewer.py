#!/usr/bin/env python3
"""Times `lapse view` on a trace, and then its page in headless Chromium. Prints the figures as JSON.

write_s       how long `lapse view` took: the least of three runs
peak_bytes    its peak resident memory
events        how many events the page counted, to compare with what was recorded
usable_ms     from the start of loading until the table of scopes has been drawn
timeline_ms   from choosing the timeline's tab until it has been drawn
redraw_ms     the median time from a zoom or pan until its frame has been drawn, and beside it the 95th percentile
"""
import argparse
import json
import os
import statistics
import tempfile
import time
from pathlib import Path

import chromium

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


def write_page(lapse: Path, trace: Path, page: Path) -> tuple[float, int]:
    """Returns the seconds that it took, and its peak memory in bytes."""
    start = time.perf_counter()
    quiet = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    command = [str(lapse), "view", str(trace), "-o", str(page)]
    _, status, usage = os.wait4(os.posix_spawnp(lapse, command, os.environ, file_actions=quiet), 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def time_page(path: Path) -> dict[str, float]:
    with chromium.Browser() as browser:
        page = chromium.Page(browser)
        page.open(path)
        usable_ms, rows = page.run("() => [performance.now(), document.querySelectorAll('.scopes tbody tr').length]")
        timeline_ms = page.run(SHOW_TIMELINE)
        redraws = page.run(REDRAW)
        if page.errors() or not rows or redraws["pictures"] < 10:
            raise SystemExit(f"the page showed no scopes, or did not redraw: {page.errors()}")
        return {
            "events": page.run(COUNT),
            "usable_ms": round(usable_ms),
            "timeline_ms": round(timeline_ms),
            "redraw_ms": round(statistics.median(redraws["times"]), 1),
            "redraw_p95_ms": round(statistics.quantiles(redraws["times"], n=20)[-1], 1),
        }


def measure(lapse: Path, trace: Path) -> dict[str, float]:
    """Without Chromium, there are only the figures of writing the page."""
    with tempfile.TemporaryDirectory(prefix="lapse-bench-") as folder:
        page = Path(folder, "page.html")
        seconds, peaks = zip(*(write_page(lapse, trace, page) for _ in range(3)))
        figures = {"write_s": round(min(seconds), 3), "peak_bytes": max(peaks), "page_bytes": page.stat().st_size}
        return figures | (time_page(page) if chromium.find() else {})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lapse", type=Path, help="the lapse program")
    parser.add_argument("trace", type=Path)
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.lapse, arguments.trace)))
