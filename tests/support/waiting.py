"""Waits for something that another process is sure to do."""
import time


def wait_until(condition, explain=lambda: ""):
    """Returns the condition's first true value. The limit is only there to end a test that has failed."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, f"it never happened\n{explain()}"
        time.sleep(0.02)
    return value
