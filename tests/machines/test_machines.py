"""Other processors and C libraries record traces that this machine's `lapse` reads."""
import signal
from pathlib import Path

import pytest
from building import STRICT, build, need
from harness import LIBDIR, ROOT, counts, lapse, problems, report, run, unsanitized

pytestmark = unsanitized

COUNTS = {
    "outer": 1,
    "work": 2,
    "step": 200_000,
    "domain/range": 2,
    "domain/wide €": 2,
    "domain/span": 1,
    "on_signal": 1,
}

# The compiler, what runs its programs, and how they are linked. With no compiler it is this build's own library.
MACHINES = {
    "aarch64": ("aarch64-linux-gnu-gcc", ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"), "shared"),
    # Without the library path, the cross loader finds any 32-bit libc of the host's, and the two hang in fork().
    "i686": ("i686-linux-gnu-gcc", ("qemu-i386", "-L", "/usr/i686-linux-gnu", "-E", "LD_LIBRARY_PATH=/lib"), "shared"),
    "musl": ("musl-gcc", (), "shared"),
    "static musl": ("musl-gcc", (), "static"),
    "static glibc": (None, (), "static"),
}


@pytest.fixture(scope="module")
def program_for(tmp_path_factory):
    """Gives the command that runs the workload on a machine. Each library and program is built once."""
    libraries = {None: LIBDIR}
    folder = tmp_path_factory.mktemp("machines")

    def command(machine):
        compiler, emulator, linking = MACHINES[machine]
        need(compiler or "cc", *emulator[:1])
        if compiler not in libraries:
            libraries[compiler] = (
                build(
                    folder / compiler,
                    f"CMAKE_C_COMPILER={compiler}",
                    "LAPSE_BUILD_TOOL=OFF",
                    "LAPSE_WERROR=ON",
                    "CMAKE_BUILD_TYPE=None",
                    "CMAKE_C_FLAGS=-O2",
                    targets=["lapse", "lapse_static"],
                )
                / "lib"
            )
        program = folder / machine
        if not program.exists():
            link = "-static" if linking == "static" else f"-Wl,-rpath,{libraries[compiler]}"
            run(
                compiler or "cc",
                *STRICT,
                "-O2",
                "-I",
                ROOT / "include",
                Path(__file__).parent / "guests/workload.c",
                "-L",
                libraries[compiler],
                "-llapse",
                "-pthread",
                link,
                "-Wl,--fatal-warnings",
                "-o",
                program,
            )
        return *emulator, program

    return command


@pytest.mark.parametrize("machine", MACHINES)
def test_records_exact_counts_and_true_times(program_for, machine):
    least_ns, most_ns = map(int, run(*program_for(machine), env={"LAPSE_OUTPUT": "trace.lapse"}).stdout.split())
    assert counts("trace.lapse") == COUNTS
    assert {row["name"]: row["count"] for row in report("trace.lapse", "--view", "marks")["marks"]} == {
        "start": 1,
        "child": 1,
    }
    assert [row["last"] for row in report("trace.lapse", "--view", "counters")["counters"]] == [200_000]
    assert problems("trace.lapse") == {}
    [outer_ns] = (row["total_ns"] for row in report("trace.lapse")["scopes"] if row["name"] == "outer")
    assert 0.98 * least_ns <= outer_ns <= 1.02 * most_ns


@pytest.mark.parametrize("machine", MACHINES)
def test_killed_program_keeps_its_events(program_for, machine):
    lapse("record", "--", *program_for(machine), "die", status=128 + signal.SIGKILL)
    assert counts("trace.lapse") == {**COUNTS, "doomed": 0}


def test_aarch64_reads_its_own_counter(program_for):
    run(*program_for("aarch64"), env={"LAPSE_OUTPUT": "trace.lapse"})
    assert "cntvct" in lapse("info", "trace.lapse").stdout
