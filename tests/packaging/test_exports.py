"""The libraries export their public functions and nothing else, and those in a user's program need libc alone."""
import re

import pytest
from building import symbols
from harness import LIBDIR, ROOT, lapse, run, unsanitized

pytestmark = unsanitized

HEADERS = ROOT / "include/lapse"


def exported(name):
    return symbols(LIBDIR / f"lib{name}.so", "--dynamic", "--defined-only") - {"LAPSE_1", "LAPSE_2"}


def listed(name):
    return set(re.findall(r"^ +(\w+);$", (ROOT / f"cmake/exports/{name}.map").read_text(), re.M))


def declared(headers):
    text = "\n".join(path.read_text() for path in headers)
    return set(re.findall(r"^LAPSE_\w*API\b[^;(]*?\b(lapse_\w+)[(;\[]", text, re.M))


def dynamic(name, tag):
    return set(re.findall(rf"^ +{tag} +(.*)", run("objdump", "-p", LIBDIR / f"lib{name}.so").stdout, re.M))


@pytest.mark.parametrize("name", ["lapse", "lapse-report", "lapse-nvtx", "lapse-openusd", "lapse-sample"])
def test_library_exports_what_its_version_script_lists(name):
    assert exported(name) == listed(name) != set()


def test_library_of_hooks_stands_in_for_the_library():
    hooks = {"__cyg_profile_func_enter", "__cyg_profile_func_exit", "__gmon_start__"}
    jumps = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"}
    assert {name for name in exported("lapse-functions") - exported("lapse") if "san" not in name} == hooks | jumps
    assert dynamic("lapse-functions", "SONAME") == dynamic("lapse", "SONAME")


def test_headers_declare_exactly_what_is_exported():
    reporting = set(HEADERS.glob("report*.h"))
    assert declared(reporting) == exported("lapse-report")
    assert declared(set(HEADERS.glob("*.h*")) - reporting - {HEADERS / "port.h"}) == exported("lapse")


def test_static_library_keeps_to_its_prefix():
    names = symbols(LIBDIR / "liblapse.a", "--defined-only", "--extern-only")
    assert names >= exported("lapse") and [name for name in names if not name.startswith("lapse_")] == []


@pytest.mark.parametrize("name", ["lapse", "lapse-report"])
def test_library_has_a_soname(name):
    assert dynamic(name, "SONAME") == {f"lib{name}.so.1"}


@pytest.mark.parametrize("name", ["lapse", "lapse-functions", "lapse-nvtx", "lapse-openusd", "lapse-sample"])
def test_library_in_a_users_program_needs_libc_alone(name):
    assert {needed for needed in dynamic(name, "NEEDED") if not needed.startswith("ld-")} == {"libc.so.6"}


def test_version_gives_the_release_and_the_format():
    [release] = re.findall(r"project\(lapse VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    assert lapse("--version").stdout == f"lapse {release} (trace format 2)\n"
