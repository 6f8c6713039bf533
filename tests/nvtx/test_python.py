"""NVIDIA's `nvtx` package, unmodified."""
from pathlib import Path

from harness import counts, fields, marks, paths, peer, problems, record, sql, unsanitized

pytestmark = unsanitized


def record_python(source, *options):
    Path("script.py").write_text("if True:" + source)
    return record(peer("python") / "bin/python", *options, "script.py")


def test_decorators_contexts_ranges_and_marks():
    trace = record_python(
        """
        import nvtx

        @nvtx.annotate(color="red", domain="model", category="layers")
        def forward():
            nvtx.mark("done", payload=2.5)

        request = nvtx.start_range("request")
        for _ in range(1000):
            with nvtx.annotate("step"):
                forward()
        nvtx.end_range(request)
    """
    )
    assert (counts(trace), marks(trace), problems(trace)) == (
        {"request": 1, "step": 1000, "model/forward": 1000},
        {"done": 1000},
        {},
    )
    assert sql(trace, "SELECT DISTINCT category, color, depth FROM scopes WHERE name = 'forward'") == [
        ("layers", "#ff0000", 1)
    ]
    assert set(fields(trace, "marks", "done")) == {("payload", 2.5, "f64")}


def test_numpy_payloads_become_fields():
    trace = record_python(
        """
        import numpy, nvtx
        nvtx.mark("array", payload=numpy.array([3, 4, 5], numpy.int16))
        nvtx.mark("record", payload=numpy.array((7, 0.5), [("epoch", "i4"), ("loss", "f8")]))
    """
    )
    assert [value for _, value, _ in fields(trace, "marks", "array")] == [3, 3, 4, 5]  # its length comes first
    assert [(key.split(".")[-1], value) for key, value, _ in fields(trace, "marks", "record")] == [
        ("epoch", 7),
        ("loss", 0.5),
    ]
    assert problems(trace) == {}


def test_automatic_annotation():
    trace = record_python(
        """
        def leaf(): pass
        def branch(): leaf(); leaf()
        for _ in range(50): branch()
    """,
        "-m",
        "nvtx",
        "--no-linenos",
    )
    assert {path.partition("branch")[2]: count for path, count in paths(trace).items() if "branch" in path} == {
        "": 50,
        ";leaf": 100,
    }
