"""A recording whose program does only what a test tells it to."""
import subprocess
from pathlib import Path

import pytest
from harness import LAPSE, program


class Puppet:
    def __init__(self, *flags):
        with open("stderr", "w") as errors:
            command = [LAPSE, "record", *flags, "--", program("live_puppet")]
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True, bufsize=1
            )
        self.do("")

    def do(self, *lines):
        for line in lines:
            self.process.stdin.write(line + "\n")
            assert self.process.stdout.readline() == ("" if line == "die" else "ok\n")

    def finish(self, status=0):
        """Returns what `lapse record` said."""
        self.process.stdin.close()
        assert self.process.wait(timeout=60) == status
        return Path("stderr").read_text()


@pytest.fixture
def puppet():
    started = []

    def start(*flags):
        started.append(Puppet(*flags))
        return started[-1]

    yield start
    for each in started:
        each.process.terminate()
        each.process.wait()
        each.process.stdin.close()
        each.process.stdout.close()
