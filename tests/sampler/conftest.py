"""Each way of taking samples, as what to put before `lapse record` to get it."""
import functools
import os
import tempfile

import pytest
from harness import LAPSE, program, run

WAYS = {
    "perf_event": (),
    # The kernel goes by capabilities, so this is an ordinary user who can still read the build.
    "unprivileged": ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.geteuid() == 0 else (),
    "timer": (program("sampler_refuse"), "errno"),
}


@functools.cache
def messages(name):
    with tempfile.TemporaryDirectory() as folder:
        result = run(*WAYS[name], LAPSE, "record", "--sample", "--", "true", cwd=folder, status=None)
    return result.stderr if result.returncode == 0 else "no samples will be taken"


@pytest.fixture(params=["perf_event", "timer"])
def way(request):
    if "no samples will be taken" in messages(request.param):
        pytest.skip("this machine allows no such samples")
    if request.param != "timer" and "sampling with timers" in messages(request.param):
        pytest.skip("perf_event_open is refused here")
    return WAYS[request.param]
