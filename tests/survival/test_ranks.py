"""Many ranks, one trace."""
import os
from pathlib import Path

import pytest
import written
from building import need
from harness import LAPSE, LIBDIR, ROOT, counts, info, isolated, lapse, program, record, rows, run, unsanitized

pytestmark = unsanitized

MPIRUN = (
    "mpirun",
    "--allow-run-as-root",
    "--oversubscribe",
    "--mca",
    "btl",
    "self,vader",
    "--mca",
    "oob_tcp_if_include",
    "lo",
    "-n",
    4,
)


@pytest.mark.parametrize(
    "launcher",
    [(*MPIRUN, LAPSE, "record"), (LAPSE, "record", *MPIRUN), (*MPIRUN, "env", "LAPSE_OUTPUT=trace.lapse")],
    ids=["inside", "outside", "alone"],
)
def test_open_mpi_ranks_share_one_trace(launcher):
    need("mpicc", "mpirun")
    run(
        "mpicc",
        Path(__file__).parent / "guests/ranks.c",
        "-I",
        ROOT / "include",
        "-L",
        LIBDIR,
        f"-Wl,-rpath,{LIBDIR}",
        "-llapse",
        "-o",
        "solver",
    )
    for _ in range(2):
        run(*isolated(), *launcher, "./solver")
    assert sorted(os.listdir()) == ["solver", "trace.1.lapse", "trace.lapse"]
    assert Path("trace.lapse").is_file() == (LAPSE in launcher)
    assert [process["rank"] for process in info("trace.lapse")["processes"]] == [0, 1, 2, 3]
    by_rank = rows("trace.lapse", "--by", "rank")
    assert [by_rank["solve"][key] for key in ("min_ns", "mean_ns", "max_ns", "slowest_rank")] == [1000, 2000, 5000, 2]
    assert (by_rank["write"]["members"], by_rank["write"]["all_members"]) == (1, 4)
    assert "only 1 of 4" in lapse("report", "--by", "rank").stdout


@pytest.mark.parametrize("variable", ["PMI_RANK", "SLURM_PROCID"])
def test_other_launchers_give_ranks(variable):
    trace = record(program("survival_processes"), "child", env={variable: "17"})
    assert [(process["rank"], process["host"]) for process in info(trace)["processes"]] == [(17, os.uname().nodename)]


def test_hosts_are_aligned_by_wall_clock():
    trace = written.Trace()
    for rank, (monotonic_ns, late_ns) in enumerate([(10**12, 0), (5, 3000)]):
        process = trace.process(
            rank=rank, host=f"node{rank}", boot=f"boot{rank}", samples=[(0, monotonic_ns, written.WALL_NS + late_ns)]
        )
        process.thread().scope(100, 200, f"on {rank}")
    assert lapse("sql", trace.save(), "--format", "csv", "SELECT start_ns FROM scopes").stdout.split()[1:] == [
        "100",
        "3100",
    ]


def test_1000_streams_are_read_under_a_low_descriptor_limit():
    trace = written.Trace()
    for rank in range(1000):
        trace.process(rank=rank).thread().scope(0, 1 + rank, "solve")
    trace.save_folder()
    run("prlimit", "--nofile=256", LAPSE, "export", "-o", "packed.lapse")
    assert counts("packed.lapse") == {"solve": 1000}
    assert rows("packed.lapse", "--by", "rank")["solve"]["slowest_rank"] == 999
