"""The recorder is a guest: of an allocator, a signal handler, a sandbox and a sanitizer."""
import errno
import re
import shutil
import sys
from pathlib import Path

import pytest
from building import need
from harness import LAPSE, LIBDIR, ROOT, counters, counts, lapse, problems, program, report, run, unsanitized

pytestmark = unsanitized

ALONE = {"LAPSE_OUTPUT": "trace.lapse"}


@pytest.mark.parametrize("first", ["allocator", "handler"])
def test_start_up_inside_the_allocators_lock(first):
    allocations = int(run(program("survival_early"), "allocates", env={**ALONE, "FIRST": first}).stdout)
    assert counts("trace.lapse") == {"allocate": allocations, "heap/search": allocations}
    assert (counters("trace.lapse"), problems("trace.lapse")) == ({"allocations": allocations}, {})


def system_calls(*command, env):
    """The number and name of each kind of call that a run makes once it has entered its sandbox."""
    need("strace")
    run("strace", "--follow-forks", "--syscall-number", "--output=calls", *command, env=env)
    sandboxed = Path("calls").read_text().split("PR_SET_SECCOMP")[1]
    calls = {name: number for number, name in re.findall(r"^\d+ +\[ *(\d+)\] (\w+)\(", sandboxed, re.M)}
    return {name: number for name, number in calls.items() if name not in ("exit", "exit_group")}


def accounted_for():
    found = report("trace.lapse")
    lost = found["problems"]["dropped_events"] + found["problems"]["overwritten_events"]
    return sum(row["count"] for row in found["scopes"]) + lost


def remove_traces():
    for path in Path().glob("*.lapse*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize(
    "when, launcher, env, error",
    [
        ("early", (), ALONE, errno.EPERM),
        ("late", (), ALONE, errno.EINTR),
        ("late", (), {**ALONE, "LAPSE_RING": "64K"}, errno.ENOSYS),
        ("late", (LAPSE, "record"), {}, errno.EPERM),
    ],
    ids=["from the start", "file", "ring", "lapse record"],
)
def test_any_system_call_may_be_refused(when, launcher, env, error):
    sandboxed = program("survival_sandboxed")
    calls = system_calls(sandboxed, when, 9999, 0, env={**ALONE, **env})
    assert {"mmap", "flock", "gettid", "pwritev"} <= calls.keys()
    # These two are made only when threads meet.
    calls.update(re.findall(r"__NR_(futex|tgkill) (\d+)", run("cpp", "-dM", input="#include <sys/syscall.h>").stdout))
    wrong = {}
    for name, number in calls.items():
        remove_traces()
        result = run(*launcher, sandboxed, when, number, error, env=env, status=None, timeout=60)
        emitted = int.from_bytes(Path("emitted").read_bytes()[:8], sys.byteorder)
        if result.returncode:
            # The C library gives up without some calls. `lapse record` exits with 128 plus the signal.
            unrecorded = run(sandboxed, when, number, error, status=None).returncode
            if not unrecorded or result.returncode not in (unrecorded, 128 - unrecorded):
                wrong[name] = (result.returncode, result.stderr)
        elif when == "early" and lapse("report", status=None).returncode:
            # It never reached the trace. It says so, unless the call is one that saying so needs.
            if "runs on unrecorded" not in result.stderr and not re.search("write$|fstat|poll", name):
                wrong[name] = result.stderr
        elif accounted_for() != emitted:
            wrong[name] = (accounted_for(), emitted, result.stderr)
    assert wrong == {}


def test_stream_goes_on_where_its_file_cannot_be_examined():
    sandboxed = program("survival_sandboxed")
    calls = system_calls(sandboxed, "late", 9999, 0, env=ALONE)
    remove_traces()
    run(sandboxed, "late", calls.get("fstat") or calls["newfstatat"], errno.EPERM, env=ALONE)
    # Only the child, which has yet to make a file, loses its events.
    assert (counts("trace.lapse")["step"], problems("trace.lapse")) == (5 * 60000, {"dropped_events": 60300})


def sanitized_host(sanitizers):
    source = ROOT / "tests/survival/guests/sanitized.c"
    flags = (f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", "-I", ROOT / "include", "-pthread")
    run("gcc", *flags, source, "-o", "host", "-L", LIBDIR, f"-Wl,-rpath,{LIBDIR}", "-llapse")
    return "setarch", "--addr-no-randomize", "./host"


@pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])
def test_sanitized_host_of_an_ordinary_library_gets_no_report(sanitizers):
    host = sanitized_host(sanitizers)
    assert run(*host, env=ALONE).stderr == ""
    assert (counts("trace.lapse")["request"], problems("trace.lapse")) == (24000, {})
    assert run(*host, env={"LAPSE_OUTPUT": "ring.lapse", "LAPSE_RING": "64K"}).stderr == ""
    assert sum(counters("ring.lapse").values()) == 24000


def test_recording_hides_no_race_of_the_hosts_own():
    result = run(*sanitized_host("thread"), "race", env={**ALONE, "LAPSE_RING": "64K"}, status=66)
    assert set(re.findall(r"Location is (.*?) of size", result.stderr)) == {"global 'raced_on'"}
