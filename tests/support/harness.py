"""Runs Lapse and its peers for the scenario tests."""
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LAPSE_BUILD", ROOT / "build")).resolve()
PEERS = Path(os.environ.get("LAPSE_PEERS", Path.home() / ".cache/lapse/peers"))
MUST_RUN_ALL = bool(os.environ.get("LAPSE_TEST_ALL"))
LAPSE = BUILD / "bin/lapse"
LIBDIR = BUILD / "lib"
SANITIZE = re.search(r"^LAPSE_SANITIZE:STRING=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]

unsanitized = pytest.mark.skipif(bool(SANITIZE), reason="cannot run under a sanitizer")


def run(*command, status=0, env=None, timeout=120, **options):
    """Runs a command, and checks its exit status unless `status` is None. `env` adds to the environment."""
    result = subprocess.run(
        [str(part) for part in command],
        env={**os.environ, **(env or {})},
        timeout=timeout,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        **options,
    )
    assert status is None or result.returncode == status, f"status {result.returncode}\n{result.stderr[-4000:]}"
    return result


def lapse(*arguments, **options):
    return run(LAPSE, *arguments, **options)


def program(name):
    """tests/AREA/programs/NAME.c is program("AREA_NAME")."""
    return BUILD / "tests/bin" / name


def record(*command, trace="trace.lapse", flags=(), **options):
    lapse("record", "-o", trace, *flags, "--", *command, **options)
    return Path(trace)


def report(trace, *flags):
    return json.loads(lapse("report", trace, "--format", "json", *flags).stdout)


def counts(trace, *flags):
    """Ended instances by name, as "domain/name" outside the global domain."""
    return {qualified(row): row["count"] for row in report(trace, *flags)["scopes"]}


def problems(trace):
    return {key: count for key, count in report(trace)["problems"].items() if count}


def marks(trace, *flags):
    return {qualified(row): row["count"] for row in report(trace, "--view", "marks", *flags)["marks"]}


def counters(trace, *flags):
    return {qualified(row): row["last"] for row in report(trace, "--view", "counters", *flags)["counters"]}


def rows(trace, *flags):
    """The summary's rows, by name."""
    return {qualified(row): row for row in report(trace, *flags)["scopes"]}


def sql(trace, query, *flags):
    """Rows, as tuples."""
    return [tuple(row.values()) for row in json.loads(lapse("sql", "--format", "json", *flags, trace, query).stdout)]


def paths(trace, *flags):
    """Instances by the names that lead to them, such as "outer;inner"."""
    return dict(
        sql(
            trace,
            """
        WITH RECURSIVE chain(id, path) AS (
            SELECT id, name FROM scopes WHERE parent_id IS NULL
            UNION ALL SELECT scopes.id, path || ';' || name FROM scopes JOIN chain ON parent_id = chain.id)
        SELECT path, count(*) FROM chain GROUP BY path""",
            *flags,
        )
    )


def fields(trace, table, name):
    """The (key, value, type) of each field of the events of that name, in order."""
    return sql(
        trace,
        f"SELECT key, value, type FROM {table} JOIN fields ON owner_id = id WHERE name = '{name}' "
        "ORDER BY id, fields.rowid",
    )


def info(trace):
    return json.loads(lapse("info", trace, "--format", "json").stdout)


def qualified(row):
    return f"{row['domain']}/{row['name']}" if row["domain"] else row["name"]


def require(present, what):
    """Skips a test for want of `what`, except under `scripts/test --all`, where that is a failure."""
    if not present:
        (pytest.fail if MUST_RUN_ALL else pytest.skip)(f"needs {what}")


def peer(name):
    """The prefix of a conda-forge environment that scripts/peers installs."""
    require((PEERS / name).is_dir(), f"the peer '{name}'")
    return PEERS / name


def isolated(*options):
    """What to put before a command to run it with no network but loopback, and as root. `options` go to unshare."""
    command = ("unshare", "--net", *options, *(("--map-root-user",) if os.geteuid() else ()))
    require(run(*command, "true", status=None).returncode == 0, "permission to make a namespace")
    return *command, "sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', "sh"


def perfetto(trace, query):
    """Rows of strings, from Perfetto's own trace processor."""
    output = run("node", ROOT / "tests/support/perfetto-query.js", peer("perfetto"), trace, query).stdout
    return [line.split("\t") for line in output.splitlines()[1:]]


def run_with_data_tools(cases, before=()):
    """Runs a file of tests in the Python that has pyarrow, Spark and the like, and the package from this build."""
    python = peer("data") / "bin/python"
    env = {
        "PYTHONPATH": f"{LIBDIR}/lapse/python:{ROOT}/examples/fleet",
        "PYTHONDONTWRITEBYTECODE": "1",
        "LAPSE_BUILD": str(BUILD),
        "JAVA_HOME": str(peer("data") / "lib/jvm"),
        "PYSPARK_PYTHON": str(python),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
    }
    command = (python, "-m", "pytest", "--tb=short", "--basetemp", Path("cases").resolve(), cases)
    result = run(*before, *command, env=env, status=None, timeout=560)
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-2000:]
