"""Programs that are built on NVIDIA's own headers, and the tools that record them."""
import sqlite3
from contextlib import closing

from harness import LIBDIR, isolated, peer, program, run

INJECTOR = LIBDIR / "liblapse-nvtx.so"


def real_headers():
    return peer("python") / "targets/x86_64-linux/include"


def guest(name):
    """tests/nvtx/guests/NAME.c"""
    peer("python")
    return program(f"nvtx_{name}")


def forwarded(*command, env=None):
    """The lines that the logging tool prints for a program."""
    return run(*command, env={"NVTX_INJECTION64_PATH": str(guest("tool")), **(env or {})}).stdout.splitlines()


def nsight(*command):
    """Records with Nsight Systems, and returns its export's NVTX_EVENTS, with "text" and "domain" filled in."""
    [nsys] = peer("nsight").glob("nsight-compute-*/host/target-linux-x64/nsys")
    run(
        *isolated(),
        nsys,
        "profile",
        "-t",
        "nvtx",
        "-s",
        "none",
        "--cpuctxsw=none",
        "--export",
        "sqlite",
        "-o",
        "nsight",
        *command,
        timeout=300,
    )
    with closing(sqlite3.connect("nsight.sqlite")) as database:
        database.row_factory = sqlite3.Row
        rows = [
            dict(row)
            for row in database.execute(
                "SELECT NVTX_EVENTS.*, value FROM NVTX_EVENTS LEFT JOIN StringIds ON textId = StringIds.id"
            )
        ]
    domains = {row["domainId"]: row["text"] for row in rows if row["eventType"] == Nsight.DOMAIN}
    return [{**row, "text": row["text"] or row["value"], "domain": domains.get(row["domainId"], "")} for row in rows]


class Nsight:
    """The values of its eventType."""

    CATEGORY, MARK, THREAD, PUSH_POP, START_END, DOMAIN = 33, 34, 39, 59, 60, 75
