"""Writes runs to compare, and reads what lapse diff says of them."""
import itertools
import json
import random
from pathlib import Path

from harness import lapse

serial = itertools.count()


def run(**calls):
    """A trace in which "main" makes calls of these lengths, in microseconds, and takes 10 us itself."""
    events, now = [], 10
    for name, lengths in calls.items():
        for length in lengths:
            events.append({"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": now, "dur": length})
            now += length
    path = Path(f"run{next(serial)}.json")
    path.write_text(json.dumps([{"ph": "X", "name": "main", "pid": 1, "tid": 1, "ts": 0, "dur": now}, *events]))
    return path


def judge(*arguments, status=0):
    result = json.loads(lapse("diff", *arguments, "--format", "json", status=status).stdout)
    assert result["failed"] == (status == 1)
    return result


def diff(*arguments, status=0):
    return {row["name"]: row for row in judge(*arguments, status=status)["scopes"]}


def failures(*arguments, above="10%"):
    """The kind, name and figure of each row that fails."""
    process = lapse("diff", *arguments, "--fail-above", above, "--format", "json", status=None)
    result = json.loads(process.stdout)
    found = {(row["kind"], row["name"], row["figure"]) for row in result["scopes"] + result["others"] if row["fails"]}
    assert process.returncode == result["failed"] == bool(found)
    return found


def gate(*traces, above="20%", failing=(), flags=()):
    rows = diff(*traces, "--fail-above", above, *flags, status=1 if failing else 0)
    assert {name for name, row in rows.items() if row["fails"]} == set(failing)
    return rows


def jittered(seed, count, length, spread=0.1):
    chance = random.Random(seed)
    return [round(length * chance.lognormvariate(0, spread)) for _ in range(count)]
