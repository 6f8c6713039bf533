"""Includes run one way."""
import re
from graphlib import TopologicalSorter

import pytest
from harness import ROOT, unsanitized

pytestmark = unsanitized

# What each folder of src/ is built directly on. It may include those, what they may include, and the public headers.
LAYERS = {
    "format": [],
    "runtime/os": ["format"],
    "runtime/record": ["runtime/os"],
    "runtime/support": ["runtime/record"],
    "runtime/nvtx": ["runtime/support"],
    "runtime/annotate": ["runtime/nvtx"],
    "runtime/embedded": ["runtime/support"],
    "tool/read": ["format"],
    "tool/analyze": ["tool/read"],
    "tool/output": ["tool/analyze"],
    "tool/library": ["tool/output"],
    "tool/cli": ["tool/library"],
    "tool/manual": ["tool/cli"],
}
# `lapse record` must follow the same rules for a trace's folder as the recorder.
EXCEPTIONS = {("tool/cli", "runtime/record/folder.h")}


def below(layer):
    return {layer}.union(*map(below, LAYERS[layer]))


def includes(path):
    return re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', path.read_text(), re.M)


def sources(folder):
    return [path for path in sorted(folder.rglob("*")) if path.suffix in (".c", ".h", ".hpp")]


def test_every_folder_is_a_layer():
    assert {str(path.relative_to(ROOT / "src")) for path in (ROOT / "src").glob("[rt]*/*")} | {
        "format"
    } == LAYERS.keys()


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_includes_only_what_is_below_it(layer):
    wrong = [
        f"{path.relative_to(ROOT)}: {name}"
        for path in sources(ROOT / "src" / layer)
        for _, name in includes(path)
        if ".." in name
        or (
            (ROOT / "src" / name).exists()
            and not name.startswith(tuple(below(layer)))
            and (layer, name) not in EXCEPTIONS
        )
    ]
    assert wrong == []


def test_public_headers_include_nothing_private():
    assert [
        (path.name, name)
        for path in sources(ROOT / "include")
        for bracket, name in includes(path)
        if bracket == '"' or (ROOT / "src" / name).exists()
    ] == []


def test_no_headers_include_each_other():
    graph = {
        str(path.relative_to(folder)): [name for _, name in includes(path)]
        for folder in (ROOT / "src", ROOT / "include")
        for path in sources(folder)
    }
    assert len(list(TopologicalSorter(graph).static_order())) >= len(graph) > 0
