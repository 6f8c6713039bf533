"""Names come from whatever a binary has, and one that is damaged only loses them."""
import random
import re
import shutil
import socket
from pathlib import Path

import pytest
from harness import ROOT, run, sql, unsanitized
from sampling import WORK, check_callers, functions, sample, stacks


ANY_WAY = ()  # naming is the same in each, so these take the one that the machine offers


def test_stripped_program_has_whole_stacks_and_an_address_for_each_function():
    run("strip", "-o", "app", WORK)
    with socket.create_server(("127.0.0.1", 0)) as server:
        sample(ANY_WAY, "./app", "brief", env={"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    address = {line.split()[-1]: line.split()[0].lstrip("0") for line in run("nm", WORK).stdout.splitlines()}
    check_callers(stacks(), *(f"app+0x{address[name]}" for name in ("_start", "main", "brief", "light")))


@pytest.mark.parametrize("options", [(), ("--remove-section=.note.gnu.build-id",)])
def test_separate_debug_file_gives_names_and_lines(options):
    if options:
        run("objcopy", *options, WORK, "whole")
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", "whole" if options else WORK, "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "whole" if options else WORK, "app")
    Path(".debug").mkdir()
    Path("app.debug").rename(".debug/app.debug")
    sample(ANY_WAY, "./app", "brief")
    check_callers(stacks(), "main", "brief", "light", "spin")
    assert functions()["brief"]["file"].endswith("guests/work.c")


def test_debug_file_of_another_build_is_not_believed():
    shutil.copy(WORK.with_name("sampler_manners"), "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", WORK, "app")
    sample(ANY_WAY, "./app", "brief")
    assert {name[:6] for name, row in functions().items() if row["module"] == "app"} == {"app+0x"}


@pytest.mark.parametrize(
    "command",
    [("clang", "-g"), ("gcc", "-g", "-gsplit-dwarf"), ("gcc", "-g", "-no-pie", "-fno-asynchronous-unwind-tables")],
    ids=" ".join,
)
def test_other_kinds_of_debug_information(command):
    run(*command, "-O1", "-D_GNU_SOURCE", ROOT / "tests/sampler/guests/work.c", "-o", "app", "-pthread", "-ldl")
    sample(ANY_WAY, "./app", "brief")
    check_callers(stacks(), "_start", "main", "brief", "light", "spin")
    assert functions()["brief"]["file"] == str(ROOT / "tests/sampler/guests/work.c")


@unsanitized  # libelf leaks on some damaged files
def test_damaged_binaries_are_sampled_all_the_same():
    """Each has noise in one part that running it does not need."""
    listing = run("readelf", "--wide", "--section-headers", WORK).stdout
    parts = {
        name: (int(offset, 16), int(size, 16))
        for name, offset, size in re.findall(r"\] (\.\w+) +\w+ +\w+ (\w+) (\w+)", listing)
        if name in (".eh_frame", ".eh_frame_hdr", ".symtab", ".strtab", ".debug_info", ".debug_abbrev", ".debug_line")
    }
    start = int(re.search(r"starting at offset (\w+)", listing)[1], 16)
    parts["headers"] = (start, WORK.stat().st_size - start)
    noise = random.Random(1)
    for name, (offset, size) in parts.items():
        content = bytearray(WORK.read_bytes())
        for _ in range(size // 8):
            content[offset + noise.randrange(size)] = noise.randrange(256)
        Path(f"app{name}").write_bytes(content)
        Path(f"app{name}").chmod(0o755)
    sample(ANY_WAY, "sh", "-c", 'for app in ./app*; do "$app" brief; done')
    modules = {Path(path or "").name for path, in sql("trace.lapse", "SELECT module FROM functions")}
    assert len(parts) == 8 and modules >= {f"app{name}" for name in parts}
