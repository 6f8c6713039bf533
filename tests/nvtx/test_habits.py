"""Flags that users bring from Nsight Systems."""
import os

import pytest
from harness import counts, lapse, record
from nvtx_guests import guest

RANGES = ["step", "disk/step", "net/step", "a,b/step", "c\\/step", "me@home", "nvtx", "none"]
GLOBAL = ["step", "me@home", "nvtx", "none"]


def command():
    return guest("domains"), *(part for each in RANGES for part in each.rpartition("/")[::2])


@pytest.mark.parametrize(
    "flags, kept",
    [
        ("--domain disk,net", ["disk/step", "net/step"]),
        ("--domain a,b", ["a,b/step"]),
        ("--domain c\\ --domain net", ["c\\/step", "net/step"]),
        ("--nvtx-domain-include=a\\,b,default", ["a,b/step", *GLOBAL]),
        ("--nvtx-domain-exclude=default,disk --exclude-domain a,b", ["net/step", "c\\/step"]),
        ("--capture-range=nvtx --nvtx-capture=step@net --capture-range-end=repeat", ["net/step"]),
        ("-c nvtx -p step", ["step"]),
        ("-c nvtx -p step@*", RANGES[:5]),
        ("-c nvtx -p me\\@home", ["me@home"]),
        ("--capture-range=none --nvtx-capture=step", RANGES),
        ("--capture-range nvtx", ["nvtx"]),
        ("--capture-range none@*", ["none"]),
    ],
)
def test_flags_choose_what_they_do_in_nsight(flags, kept):
    assert counts(record(*command(), flags=flags.split())) == dict.fromkeys(kept, 1)


@pytest.mark.parametrize(
    "flags, status, words",
    [
        ("-c nvtx -p step --capture-range-end=stop", 0, "taken as repeat"),
        ("-c cudaProfilerApi", 0, "Nsight's triggers"),
        ("-c nvtx -p step --capture-range-end=none", 2, "not supported"),
        ("-c nvtx -p step --capture-range-end=stpo", 2, "stpo"),
        ("-c hotkey -p step", 2, "--capture-range NAME"),
        ("-o run_%q{NO_SUCH_VARIABLE}", 2, "'NO_SUCH_VARIABLE', which is not set"),
    ],
)
def test_what_lapse_does_otherwise_is_said(flags, status, words):
    assert words in lapse("record", *flags.split(), *command(), status=status).stderr
    assert bool(os.listdir()) == (status == 0)


def test_patterns_in_the_output():
    pattern = "%q{JOB}_%h_%p_100%_%n%%x%q{.lapse"
    said = lapse("record", "-o", pattern, "sh", "-c", 'printf $PPID; exec "$@"', "sh", *command(), env={"JOB": "%p"})
    [name] = os.listdir()
    assert name == f"%p_{os.uname().nodename}_{said.stdout}_100%_%n%%x%q{{.lapse"
    assert len(counts(name)) == len(RANGES) and name in said.stderr
