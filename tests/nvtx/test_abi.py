"""Our NVTX declarations agree with NVIDIA's headers: size by size, offset by offset and number by number."""
import re

import harness
from nvtx_guests import INJECTOR, real_headers

HERE = harness.ROOT / "tests/nvtx"
THEIR_HEADERS = [
    "Sync",
    "Cuda",
    "CudaRt",
    "OpenCL",
    "Counters",
    "SemanticsCounters",
    "SemanticsTime",
    "SemanticsScope",
    "Mem",
]
OUR_HEADERS = "".join(path.read_text() for path in sorted((harness.ROOT / "src/runtime/nvtx").glob("abi*.h")))
TABLE_SIZES = {
    "core": "CORE",
    "domain": "CORE2",
    "sync": "SYNC",
    "cuda": "CUDA",
    "cudart": "CUDART",
    "opencl": "OPENCL",
}
# The first five are from NVTX's repository, and newer than its packages. The headers spell the last two as `1 << 32`,
# which overflows.
UNCHECKABLE = [
    f"NVTX_ABI_{name}"
    for name in "TYPE_RANGE_ID EVENT_PUSH EVENT_POP EVENT_START EVENT_END BATCH_FROM_FIRST BATCH_UP_TO_LAST".split()
]

pytestmark = harness.unsanitized


def rows():
    for block in (HERE / "abi.txt").read_text().split("\n\n")[1:]:
        kind, ours, theirs, *members = block.split()
        yield kind, ours, theirs, [(member.split(":") * 2)[:2] for member in members]


def claims():
    for kind, ours, theirs, members in rows():
        if kind == "struct":
            yield f"sizeof(struct {ours}) == sizeof({theirs})"
        for our, their in members:
            if kind == "struct":
                yield f"offsetof(struct {ours}, {our}) == offsetof({theirs}, {their})"
                yield f"sizeof(((struct {ours} *)0)->{our}) == sizeof((({theirs} *)0)->{their})"
            elif kind == "slots":
                yield f"offsetof(struct {ours}, {our}) == {theirs}{their} * sizeof(void *)"
            else:
                yield f"(int64_t){ours}{our} == (int64_t){theirs}{their}"
    for ours, theirs in TABLE_SIZES.items():
        yield f"NVTX_ABI_SLOTS(struct nvtx_{ours}_calls) == NVTX_CBID_{theirs}_SIZE"


def test_every_size_offset_slot_and_constant_matches():
    source = '#include "runtime/nvtx/abi_counters.h"\n'
    source += "".join(f"#include <nvtx3/nvToolsExt{name}.h>\n" for name in THEIR_HEADERS)
    source += "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims())
    harness.run(
        "cc",
        "-fsyntax-only",
        "-xc",
        "-",
        "-I",
        harness.ROOT / "src",
        "-I",
        real_headers(),
        "-I",
        harness.BUILD / "tests/nvtx/include",
        input=source,
    )


def test_no_declaration_is_left_unchecked():
    checked = " ".join(claims())
    declared = re.findall(r"^(struct \w+) \{", OUR_HEADERS, re.M) + re.findall(r"\bNVTX_ABI_\w+", OUR_HEADERS)
    has_no_twin = re.compile(r"_namers$|_MASK$|_SYMBOL$|_VARIABLE$")
    declared = [name for name in declared if name not in UNCHECKABLE]
    assert [name for name in declared if not re.search(rf"{name}\b", checked) and not has_no_twin.search(name)] == []


def test_the_injector_exports_only_its_entry_points_and_its_marker():
    symbols = harness.run("nm", "--dynamic", "--defined-only", "--just-symbols", INJECTOR).stdout
    assert sorted(symbols.split()) == [
        "InitializeInjectionNvtx2",
        "InitializeInjectionNvtxExtension",
        "lapse_nvtx_injector",
    ]
