"""Records real programs with --sample, and reads their stacks back.

Load must fail no test. So the programs spin for CPU time, and at a rate so low that the kernel's buffer holds a whole
run. One whose sampler must look at it while it lives waits for that. Most tests ask only which stacks there are, and
those that ask how many samples are `measured`."""
import functools
import subprocess
from collections import Counter

import pytest
from harness import LAPSE, lapse, program, report, run, sql
from waiting import wait_until

WORK = program("sampler_work")
SLOWLY = "--sample=250"


def only(*ways):
    """Runs a test in these ways of tests/sampler/conftest.py, rather than in the usual two."""
    return pytest.mark.parametrize("way", ways, indirect=True)


def sample(way, *command, flags=(SLOWLY,), **options):
    return run(*way, LAPSE, "record", *flags, "--", *command, **options)


def await_function(name):
    """A trace can't be read until something has been written to it."""
    words = "report", "trace.lapse", "--view=functions", "--format=json"
    wait_until(lambda: f'"{name}"' in lapse(*words, status=None).stdout, lambda: name)


def sample_in_step(way, *command):
    """For a program that calls await_samples(). It goes on once the running trace has the function that it names."""
    words = [str(word) for word in (*way, LAPSE, "record", SLOWLY, "--", *command)]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for line in process.stdout:
            await_function(line.decode().strip())
            process.stdin.write(b"\n")
    assert process.returncode == 0


def functions(*flags):
    return {row["name"]: row for row in report("trace.lapse", "--view", "functions", *flags)["functions"]}


def stacks(*flags):
    """Milliseconds of CPU for each stack, which is a tuple of names from the root."""
    query = """
        WITH RECURSIVE path(id, names) AS (
            SELECT stacks.id, name FROM stacks JOIN functions ON functions.id = function_id WHERE caller_id IS NULL
            UNION ALL SELECT stacks.id, names || char(10) || name
                      FROM stacks JOIN path ON caller_id = path.id JOIN functions ON functions.id = function_id)
        SELECT names, sum(cpu_ns) / 1e6 FROM samples JOIN path ON path.id = stack_id GROUP BY names"""
    return Counter({tuple(names.split("\n")): ms for names, ms in sql("trace.lapse", query, *flags)})


def time_in(found, *names):
    """Milliseconds in the stacks that have these names, in this order."""
    return sum(ms for stack, ms in found.items() if (rest := iter(stack)) and all(name in rest for name in names))


def check_callers(found, *names):
    """The last function was sampled, and beneath the others. The kernel now and then fails to copy a stack."""
    assert time_in(found, *names) > 0.75 * time_in(found, names[-1]) > 0, found


def about(ms):
    """From 0.75 to 1.75 times. The kernel's sampling clock runs on while a hypervisor has the core."""
    return pytest.approx(ms * 1.25, abs=ms * 0.5)


def measured(test):
    """A stall of the whole machine can spoil a measurement, so it may be taken again. A wrong figure spoils all."""

    @functools.wraps(test)
    def repeated(**arguments):
        for _ in range(3):
            try:
                return test(**arguments)
            except AssertionError as error:
                print(error)
        return test(**arguments)

    return repeated
