"""The page as the Python package gives it to a notebook: in a sandboxed frame that has no address of its own."""
import html
import sys
from pathlib import Path

import samples
from harness import LIBDIR, run, unsanitized

pytestmark = unsanitized

# The sandbox lets only messages out.
PROBE = """<script>
onmessage = function answer() {
  const rows = document.querySelectorAll(".scopes tbody tr").length;
  if (!rows) return setTimeout(answer, 20);
  try { history.pushState(null, "", "#step=1"); } catch (error) { return parent.postMessage(String(error), "*"); }
  parent.postMessage([rows, location.hash], "*");
};
</script>"""


def test_page_works_inside_a_notebook(page):
    code = "import lapse; print(lapse.read(name=['query', 'parse'])._repr_html_())"
    samples.shop().save()
    frame = run(sys.executable, "-B", "-c", code, env={"PYTHONPATH": str(LIBDIR / "lapse/python")}).stdout
    frame = frame.replace("Content-Security-Policy", "x", 1).replace('"></iframe>', html.escape(PROBE) + '"></iframe>')
    Path("notebook.html").write_text(f"<!doctype html><meta charset=utf-8>{frame}")
    page.open(Path("notebook.html"))
    # A frame that has not loaded yet hears nothing, so it is asked until it answers.
    asked = """() => new Promise((done) => {
      const asking = setInterval(() => frames[0].postMessage(0, "*"), 50);
      onmessage = (event) => { clearInterval(asking); done(event.data); };
    })"""
    assert page.run(asked) == [2, "#step=1"]
