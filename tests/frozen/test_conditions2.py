"""The conditions of Arrow streams, which the second release added."""
from pathlib import Path

import written
from building import LINKED, STRICT
from harness import run, unsanitized

HERE = Path(__file__).parent


@unsanitized
def test_conditions_keep_their_layout_and_meaning():
    trace = written.Trace()
    thread = trace.process().thread()
    for start, name in (0, "first"), (1, "frame"), (5, "draw"), (10**9, "frame"), (10**9 + 1, "frame"):
        thread.scope(start, start + 1, name)
    run("cc", *STRICT, "-I", HERE / "include/2", HERE / "conditions2.c", *LINKED, "-o", "conditions2")
    assert run("./conditions2", trace.save()).stdout == "2\n"
