"""Each folder of src/ touches only what it may, and nothing depends on itself."""
import re
from collections import Counter
from graphlib import TopologicalSorter

import pytest
from harness import BUILD, ROOT, run, unsanitized

pytestmark = unsanitized
SOURCE = ROOT / "src"

# What each folder is built directly on. It may use those, what they may use, and the public headers.
LAYERS = {
    "format": [],
    "runtime/os": ["format"],
    "runtime/run": ["runtime/os"],
    "runtime/sample": ["runtime/run"],
    "runtime/record": ["runtime/run"],
    "runtime/support": ["runtime/record"],
    "runtime/nvtx": ["runtime/support"],
    "runtime/annotate": ["runtime/nvtx"],
    "runtime/openusd": ["runtime/annotate"],
    "runtime/functions": ["runtime/annotate"],
    "runtime/embedded": ["runtime/support"],
    "tool/read": ["format"],
    "tool/analyze": ["tool/read"],
    "tool/output": ["tool/analyze"],
    "tool/library": ["tool/output"],
    "tool/sample": ["tool/output"],
    "tool/cli": ["tool/library"],
    "tool/manual": ["tool/cli"],
}
# `lapse record` is one of the writers of a run, so it follows the same rules as the recorder.
EXTRA = [("tool/cli/record", "runtime/run"), ("tool/cli/record", "tool/sample"), ("tool/sample", "runtime/run")]

# All of libc that code in the user's program may use outside runtime/os/. None allocates, locks or calls the kernel.
PURE_LIBC = re.compile(
    r"(__isoc\d\d_)?(mem(chr|cmp|cpy|move|pcpy|set)|bcmp|stpcpy|str(n?cmp|n?len|r?chr|c?spn|tol|toll|toull|error)"
    r"|wcsn?len|v?snprintf)|__\w+_chk|__errno_location|__stack_chk_fail|__assert_fail|__tls_get_addr"
    r"|_GLOBAL_OFFSET_TABLE_|__cpu_model|__cpu_indicator_init|getauxval|__[a-z]+[sdtx][if]\d?"
)
STRUCT = re.compile(r"^(?:static |typedef )?struct (\w+) \{", re.M)


def below(layer):
    return {layer}.union(*map(below, LAYERS[layer]))


def may_use(user, used):
    """Both are paths from src/."""
    layers = [layer for layer in LAYERS if user.startswith(layer + "/")]
    layers += [layer for folder, layer in EXTRA if user.startswith(folder + "/")]
    return any(used.startswith(each + "/") for layer in layers for each in below(layer))


def includes(path):
    return re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', path.read_text(), re.M)


def sources(folder):
    return [path for path in sorted(folder.rglob("*")) if path.suffix in (".c", ".h", ".hpp")]


def named(path):
    return str(path.relative_to(SOURCE))


@pytest.fixture(scope="module")
def symbols():
    """For each compiled source, what it defines and what it needs."""
    objects = {str(path): str(path).split(".dir/src/")[1][:-2] for path in BUILD.glob("CMakeFiles/*.dir/src/**/*.c.o")}
    found = {name: (set(), set()) for name in objects.values() if (SOURCE / name).exists()}
    for line in run("nm", "--extern-only", "--portability", "--print-file-name", *objects).stdout.splitlines():
        path, symbol, kind = line.split()[:3]
        if objects[path[:-1]] in found:
            found[objects[path[:-1]]][kind in "Uw"].add(symbol)
    assert len(found) > 100
    return found


@pytest.fixture(scope="module")
def calls(symbols):
    """For each compiled source, those whose functions or variables it uses."""
    owners = {symbol: name for name, (defined, _) in symbols.items() for symbol in defined}
    return {name: {owners[symbol] for symbol in needed if symbol in owners} for name, (_, needed) in symbols.items()}


def test_every_source_is_in_a_layer():
    assert [named(path) for path in sources(SOURCE) if not may_use(named(path), named(path))] == []


def test_layers_include_only_what_is_below_them():
    assert [
        (named(path), name)
        for path in sources(SOURCE)
        for _, name in includes(path)
        if ".." in name or ((SOURCE / name).exists() and not may_use(named(path), name))
    ] == []


def test_runtime_calls_only_what_is_below_it(calls):
    """The tool may also call the runtime's public functions, as any program does."""
    runtime = [name for name in calls if not name.startswith("tool/")]
    assert [(user, used) for user in runtime for used in calls[user] if not may_use(user, used)] == []


def test_runtime_reaches_the_system_only_through_os(symbols):
    ours = {symbol for defined, _ in symbols.values() for symbol in defined}
    assert [
        (name, symbol)
        for name, (_, needed) in symbols.items()
        for symbol in needed - ours
        if not name.startswith(("tool/", "runtime/os/")) and not PURE_LIBC.fullmatch(symbol)
    ] == []


def test_runtime_never_calls_the_allocator(symbols):
    allocating = {"malloc", "calloc", "realloc", "free", "strdup", "setenv", "putenv", "fopen", "opendir", "qsort"}
    assert [name for name, (_, needed) in symbols.items() if not name.startswith("tool/") and needed & allocating] == []


def test_public_headers_include_nothing_private():
    assert [
        (path.name, name)
        for path in sources(ROOT / "include")
        for bracket, name in includes(path)
        if bracket == '"' or (SOURCE / name).exists()
    ] == []


def test_no_headers_include_each_other():
    graph = {
        str(path.relative_to(folder)): [name for _, name in includes(path)]
        for folder in (SOURCE, ROOT / "include")
        for path in sources(folder)
    }
    assert len(list(TopologicalSorter(graph).static_order())) >= len(graph) > 0


def test_no_files_call_each_other(calls):
    assert len(list(TopologicalSorter(calls).static_order())) == len(calls)


def test_no_two_structs_have_one_name():
    defined = Counter(
        name for path in sources(SOURCE) + sources(ROOT / "include") for name in STRUCT.findall(path.read_text())
    )
    assert [name for name, count in defined.items() if count > 1] == []
