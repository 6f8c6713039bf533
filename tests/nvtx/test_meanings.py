"""Scopes, units and the like, and that nothing in NVTX's headers is dropped in silence."""
import re
from pathlib import Path

import pytest
from building import need
from harness import BUILD, LAPSE, ROOT, counters, fields, lapse, problems, record, report, run, sql, unsanitized
from nvtx_guests import guest, real_headers


def scenario(name, **options):
    return record(guest("meanings"), name, **options)


def described(trace):
    rows = report(trace, "--view", "counters")["counters"]
    return {row["name"]: (row["last"], row["unit"], row["scope"]) for row in rows}


def test_each_scope_has_its_own_series():
    trace = scenario("scopes")
    assert described(trace) == {
        "heat (GPU[0])": (40, None, "GPU[0]"),
        "heat (GPU[1])": (80, None, "GPU[1]"),
        "fan": (1, None, "GPU[0]"),
        "fan (GPU[1])": (2, None, "GPU[1]"),
        "fan (no scope)": (3, None, None),
        "memory.used (GPU[0])": (7, None, "GPU[0]"),
        "link.used": (8, None, "GPU[0]"),
        "link.peer": (9, None, "GPU[1]"),
    }
    assert fields(trace, "marks", "")[0] == ("where", "GPU[1]", "string")
    assert problems(trace) == {}


def test_a_counter_of_the_current_thread_has_a_series_for_each():
    trace = scenario("threads")
    assert counters(trace) == {f"meter/jobs (thread[{tid}])": 5 for tid, in sql(trace, "SELECT tid FROM threads")}
    assert len(counters(trace)) == 2


def test_samples_are_scaled_and_have_units():
    trace = scenario("units")
    assert described(trace) == {
        "power": (250, "W", None),
        "disk.read": (3072, "B", None),
        "disk.busy": (20, "%", None),
        "disk.draw": (-1024, "W", None),
    }
    assert re.search(r"250 .*meter/power \[W\]", lapse("report", "--view", "counters").stdout)
    assert sql(trace, "SELECT key, value FROM fields LIMIT 1") == [("unit", "W")]


def test_an_end_gives_its_message_colour_and_category():
    trace = scenario("ends")
    assert sql(trace, "SELECT name, color, category FROM scopes") == [("lookup", "#000002", "found")] * 2
    assert fields(trace, "scopes", "lookup") == [("message", "hit", "string")] * 2


@pytest.mark.parametrize(
    "flags, answers",
    [
        ("", "1 1"),
        ("--exclude-domain meter", "0 1"),
        ("--domain meter", "1 0"),
        ("--capture-range step", "1 1"),
        ("--domain other --capture-range step@meter", "1 0"),
        ("--domain other --capture-range step", "1 1"),
    ],
)
def test_a_domain_is_enabled_if_any_of_it_is_needed(flags, answers):
    assert lapse("record", *flags.split(), guest("meanings"), "enabled").stdout == answers


def test_what_is_left_out_is_counted():
    trace = scenario("unsupported")
    assert problems(trace) == {"unsupported_calls": 6} and counters(trace) == {"meter/kept": 1}


def functions():
    """Each function that the headers declare, with the number of its parameters, and the headers."""
    headers = sorted((real_headers() / "nvtx3").glob("*.h"))
    text = re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in headers), flags=re.S)
    found = re.findall(r"NVTX_DECLSPEC[^;(]*?NVTX_API\s+(nvtx\w+)\s*\(([^;]*)\)\s*;", text)
    return {name: 0 if list.strip() == "void" else list.count(",") + 1 for name, list in found}, headers


@unsanitized
def test_every_function_is_served_or_else_counted_and_in_the_manual():
    """A program calls each with zeros, and then looks at the slot that the call went through."""
    need("cc")
    declared, headers = functions()
    internals = "".join(path.read_text() for path in (real_headers() / "nvtx3").rglob("*.h"))
    source = "#include <stdio.h>\n#include <nvtx3/nvToolsExtPayload.h>\n"
    source += "".join(f"#include <nvtx3/{path.name}>\n" for path in headers) + "int main(void) {\n"
    for name, count in declared.items():
        if f"NVTX3EXT_CBID_{name} " in internals:
            table = "Mem" if "Mem" in name else "Counters" if "Counter" in name else "Payload"
            slots = f"NVTX_EXT_{table.upper()}_VERSIONED_ID(nvtxExt{table}Slots)"
            is_served = f"{slots}[NVTX3EXT_CBID_{name} + 1] > NVTX_EXTENSION_LOADED"
        else:
            is_served = f"NVTX_VERSIONED_IDENTIFIER(nvtxGlobals).{name}_impl_fnptr"
        source += f'{name}({", ".join("0" * count)}); if ({is_served}) puts("{name}");\n'
    Path("all.c").write_text(source + "}")
    run("cc", "all.c", "-I", real_headers(), "-I", BUILD / "tests/nvtx/include", "-ldl", "-o", "all")
    assert run(LAPSE, "record", "./all").stdout.split() == list(declared) and len(declared) > 100

    manual = (ROOT / "docs/nvtx-programs.md").read_text().split("## What is left out")[1]
    left_out = {name for name in declared if f"`{name}`" in manual}
    assert left_out == {name for name in declared if name.startswith("nvtxMem")}
    assert problems("trace.lapse")["unsupported_calls"] == len(left_out)
