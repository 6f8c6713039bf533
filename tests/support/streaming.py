"""Runs tests/library/programs/streams.c, and reads what it prints."""
import json

from harness import program, run


def client(trace, scenario, *arguments):
    return run(program("library_streams"), scenario, trace, *arguments).stdout


def printed(output):
    """The columns and rows of each stream."""
    return {
        name: (columns, [tuple(bytes.fromhex(c).decode() if isinstance(c, str) else c for c in row) for row in rows])
        for name, columns, *rows in map(json.loads, output.splitlines())
    }
