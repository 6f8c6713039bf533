"""Records real programs with --sample, and reads their stacks back."""
from collections import Counter

import pytest
from harness import LAPSE, program, report, run, sql

WORK = program("sampler_work")


def only(*ways):
    """Runs a test in these ways of tests/sampler/conftest.py, rather than in the usual two."""
    return pytest.mark.parametrize("way", ways, indirect=True)


def sample(way, *command, flags=("--sample",), **options):
    return run(*way, LAPSE, "record", *flags, "--", *command, **options)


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


def about(ms):
    """Timers give a sample for as much as 10 ms, and a hypervisor may take time that counts as the thread's."""
    return pytest.approx(ms * 1.25, abs=ms * 0.75)
