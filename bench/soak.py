"""Runs the server example for a long time under a ring, with triggers, and with `lapse top` on a terminal.
It fails unless memory, descriptors and disk stay flat after the first minute. Run `bench/run live` first, to build."""
import argparse
import fcntl
import os
import re
import statistics
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from live import cpu_seconds
from tools import BUILD, LAPSE, lapse_json, print_table, run, scratch

# The first rule fires all the time, which makes a snapshot every ten seconds. The second is for a hang.
FLAGS = "--ring 8M --snapshot-when request>200us --snapshot-when sort>10s --snapshot-after 500ms --snapshot-keep 4"
TMUX = ("tmux", "-u", "-S", "socket", "-f", "/dev/null")
SAMPLES_A_MINUTE = 30
QUEUE_BYTES = max(4096, os.sysconf("SC_PAGESIZE"))
KEYS = "tsos"  # one is pressed at each sample, so that every view and order is drawn


def measures(pids: dict[str, int]) -> dict[str, float]:
    found = {}
    for name, pid in pids.items():
        found[f"{name}: resident MiB"] = (
            int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
        )
        found[f"{name}: descriptors"] = len(os.listdir(f"/proc/{pid}/fd"))
    found["Disk, MiB"] = int(run("du", "-sk", ".", statuses=(0, 1)).output.split()[0]) / 1024
    return found


def limit_backlog(pid: int) -> None:
    """Shrinks the server's queues, which are pipes, to 512 requests each. A ring keeps room for the most
    spans that were ever open at once, and on a busy machine a long queue would set a new record now and then."""
    for path in Path(f"/proc/{pid}/fd").iterdir():
        if int(path.name) > 2 and path.is_fifo():
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as pipe:
                while fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ) > QUEUE_BYTES:
                    with suppress(OSError):  # it is too full at present
                        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, QUEUE_BYTES)
                    time.sleep(0.01)


def events_a_second() -> float:
    """As `lapse top` shows it. A busy machine may keep the server below the rate that was asked for."""
    shown = re.search(r"([\d.]+)([kM]?) events/s", run(*TMUX, "capture-pane", "-p").output)
    return float(shown[1]) * {"": 1, "k": 1e3, "M": 1e6}[shown[2]] if shown else 0


def watch(pids: dict[str, int], minutes: int) -> list[dict[str, float]]:
    """The median of each measure in each minute. A median leaves out the moments at which a snapshot is saved."""
    start = time.monotonic()
    medians, rates = [], []
    for minute in range(minutes):
        samples = []
        for i in range(SAMPLES_A_MINUTE):
            time.sleep(max(start + 60 * (minute + (i + 1) / SAMPLES_A_MINUTE) - time.monotonic(), 0))
            samples.append(measures(pids))
            rates.append(events_a_second())
            run(*TMUX, "send-keys", KEYS[(minute * SAMPLES_A_MINUTE + i) % len(KEYS)])
        medians.append({key: statistics.median(sample[key] for sample in samples) for key in samples[0]})
    print(f"Events a second: {statistics.mean(rates):,.0f} on average, from {min(rates):,.0f} to {max(rates):,.0f}.")
    return medians


def is_flat(key: str, values: list[float]) -> bool:
    """No later minute exceeds the second by any descriptor, or by over 5% and half a MiB."""
    return max(values) <= values[0] + (0 if "descriptors" in key else max(0.05 * values[0], 0.5))


def soak(minutes: int, rate: int) -> bool:
    server = (BUILD / "examples/server", (minutes * 60 + 30) * rate, rate, 4)
    command = [str(word) for word in (LAPSE, "record", *FLAGS.split(), "--", *server)]
    with open("said", "w") as said, subprocess.Popen(command, stderr=said) as record:
        try:
            top = run(*TMUX, "new-session", "-d", "-x", 120, "-y", 30, "-PF", "#{pane_pid}", LAPSE, "top").output
            time.sleep(1)
            pids = {"Server": lapse_json("info", "trace.lapse")["processes"][0]["pid"]}
            limit_backlog(pids["Server"])
            pids |= {"`lapse record`": record.pid, "`lapse top`": int(top)}
            medians = watch(pids, minutes)[1:]
            shares = {name: cpu_seconds(pid) / (minutes * 60) for name, pid in pids.items()}
        finally:
            record.terminate()
            run(*TMUX, "kill-server", statuses=(0, 1))
    series = {key: [minute[key] for minute in medians] for key in medians[0]}
    print_table(
        ["", "Minute 2", f"Minute {minutes}", "Highest minute", "Flat"],
        [
            [
                key,
                *(f"{value:.3g}" for value in (values[0], values[-1], max(values))),
                "Yes" if is_flat(key, values) else "No",
            ]
            for key, values in series.items()
        ],
    )
    saved = len(re.findall(r"wrote \S+snapshot", Path("said").read_text()))
    kept = [lapse_json("info", path)["triggers"] for path in Path().glob("*.snapshot-*.lapse")]
    print(f"{saved} snapshots were saved, and {len(kept)} kept.")
    print("Share of a core:", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
    print(*(line for line in Path("said").read_text().splitlines() if "lapse: wrote" not in line), sep="\n")
    return saved >= minutes and all(kept) and all(is_flat(key, values) for key, values in series.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20, help="at least 3 (default: 20)")
    parser.add_argument("--rate", type=int, default=12_000, help="requests a second (default: 12000)")
    arguments = parser.parse_args()
    if arguments.minutes < 3:
        parser.error("it needs at least 3 minutes")
    with scratch():
        has_passed = soak(arguments.minutes, arguments.rate)
    raise SystemExit(0 if has_passed else "The soak failed.")


if __name__ == "__main__":
    main()
