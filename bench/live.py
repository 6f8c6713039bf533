"""What it costs to follow a running recording: the share of a core that `lapse top` and `--snapshot-when` take."""
import re
import statistics
import subprocess
import time
from pathlib import Path

from tools import LAPSE, print_table, program, scratch

RING = ["--ring", "8M", "--snapshot-when", "request>1s"]
# A title, the flags of `lapse record`, scopes a second, and the scopes that come before `lapse top` starts.
CASES: list[tuple[str, list[str], int, int]] = [
    ("A ring of 8 MiB", RING, 10_000, 0),
    ("A ring of 8 MiB", RING, 1_000_000, 0),
    ("A file", [], 1_000_000, 0),
    ("A file that has 100,000,000 scopes", [], 1_000_000, 100_000_000),
    ("A ring of 8 MiB", RING, 10_000_000, 0),
]
SECONDS = 5


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def median_shares(*pids: int) -> list[float]:
    """Each process's share of a core, in its median second."""
    readings = []
    for second in range(SECONDS + 1):
        time.sleep(1 if second else 0.3)
        readings.append((time.monotonic(), [cpu_seconds(pid) for pid in pids]))
    steps = list(zip(readings, readings[1:]))
    return [statistics.median((b[1][i] - a[1][i]) / (b[0] - a[0]) for a, b in steps) for i in range(len(pids))]


def measure_case(title: str, flags: list[str], rate: int, backlog: int) -> list[str]:
    command = [str(word) for word in (LAPSE, "record", *flags, "--", program("paced"), rate, backlog)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as record:
        assert record.stdout and record.stdout.readline()
        with subprocess.Popen([LAPSE, "top", "--count", str(SECONDS + 1)], stdout=subprocess.PIPE, text=True) as top:
            top_share, record_share = median_shares(top.pid, record.pid)
            last = top.communicate()[0].split("\n\n")[-1]
        record.terminate()
    shown = sum(float(calls) for calls in re.findall(r"^(?:request|step|read|write) +(\S+)", last, re.M))
    read = re.search(r"from (\S+) of the events", last)
    return [
        title,
        f"{rate:,}",
        f"{top_share:.1%}",
        read[1] if read else "All",
        f"{shown / rate:.1%}",
        f"{record_share:.1%}" if flags else "",
    ]


def measure() -> None:
    rows = []
    for case in CASES:
        with scratch():
            rows.append(measure_case(*case))
    titles = ["Recording", "Scopes a second", "`lapse top`", "Events read", "Rate shown", "`lapse record` with a rule"]
    print_table(titles, rows)
