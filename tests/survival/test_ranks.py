"""Many ranks, one trace."""
import os
import subprocess
from pathlib import Path

import pytest
import written
from building import need
from harness import LAPSE, LIBDIR, ROOT, counts, info, isolated, lapse, peer, program, record, rows, run, unsanitized

pytestmark = unsanitized

WORK = (program("survival_processes"), "child")
TWICE = ("sh", "-c", '"$@"; "$@"; true', "sh")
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


def build_solver(*compiler):
    source = Path(__file__).parent / "guests/ranks.c"
    run(
        *compiler[:1],
        source,
        *compiler[1:],
        "-I",
        ROOT / "include",
        "-L",
        LIBDIR,
        f"-Wl,-rpath,{LIBDIR}",
        "-llapse",
        "-osolver",
    )


def open_mpi():
    need("mpicc", "mpirun")
    build_solver("mpicc")
    return MPIRUN


def mpich():
    home = peer("mpich")
    build_solver("cc", "-I", home / "include", home / "lib/libmpi.so", f"-Wl,-rpath,{home}/lib")
    return home / "bin/mpiexec", "-n", 4


def ranks(trace="trace.lapse"):
    return sorted(process["rank"] for process in info(trace)["processes"])


@pytest.mark.parametrize("mpi", [open_mpi, mpich])
@pytest.mark.parametrize("place", ["inside", "outside", "alone"])
def test_mpi_ranks_share_one_trace(mpi, place):
    mpirun = mpi()
    launcher = {
        "inside": (*mpirun, LAPSE, "record"),
        "outside": (LAPSE, "record", *mpirun),
        "alone": (*mpirun, "env", "LAPSE_OUTPUT=trace.lapse"),
    }[place]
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
    trace = record(*WORK, env={variable: "17"})
    assert [(process["rank"], process["host"]) for process in info(trace)["processes"]] == [(17, os.uname().nodename)]


@pytest.mark.parametrize("mpich_is_inner", [True, False])
def test_the_innermost_of_two_real_launchers_counts(mpich_is_inner):
    need("mpirun")
    outer, inner = (MPIRUN[:-1], (peer("mpich") / "bin/mpiexec", "-n"))[:: 1 if mpich_is_inner else -1]
    run(*isolated(), *outer, 1, *TWICE, *inner, 3, LAPSE, "record", *WORK, env=slurm(0, 2))
    assert ranks() == ranks("trace.1.lapse") == [0, 1, 2]


# Hydra starts its proxy on another host with `ssh -x HOST COMMAND...`.
TWO_HOSTS = """
export PATH=$PATH:/usr/sbin:/sbin
mkfifo ready done
hostname near
unshare --net --uts sh -c 'hostname far; ip link set lo up; echo > ready; read _ < done' &
far=$!
trap 'echo > done' EXIT
read _ < ready
ip link add near type veth peer name far netns $far
ip address add 192.0.2.1/24 dev near && ip link set near up
nsenter -t $far --net sh -c 'ip address add 192.0.2.2/24 dev far && ip link set far up'
printf '#!/bin/sh\\nshift 2\\nexec env -i PATH="$PATH" nsenter -t %s --net --uts sh -c "$*"\\n' $far > ssh
chmod +x ssh
"$@" && "$@"
"""


@pytest.mark.parametrize("is_inside", [True, False])
def test_ranks_on_two_hosts(is_inside):
    need("nsenter", "hostname")
    hosts = ("-iface", "near", "-launcher", "ssh", "-launcher-exec", "./ssh", "-hosts", "192.0.2.1:2,192.0.2.2:2")
    mpiexec = (peer("mpich") / "bin/mpiexec", *hosts, "-n", 4)
    launcher = (*mpiexec, LAPSE, "record") if is_inside else (LAPSE, "record", *mpiexec)
    run(*isolated("--uts"), "sh", "-ec", TWO_HOSTS, "sh", *launcher, *WORK)
    for trace in "trace.lapse", "trace.1.lapse":
        found = sorted((process["rank"], process["host"]) for process in info(trace)["processes"])
        assert found == [(0, "near"), (1, "near"), (2, "far"), (3, "far")] and Path(trace).is_file()


def slurm(rank, tasks, step=0, **more):
    return {
        f"SLURM_{name}": str(value)
        for name, value in dict(JOB_ID=4711, STEP_ID=step, PROCID=rank, STEP_NUM_TASKS=tasks, **more).items()
    }


def torchrun(first_rank, world_size):
    """Starts two workers, with the variables of PyTorch's local elastic agent."""
    given = (
        f"WORLD_SIZE={world_size} LOCAL_WORLD_SIZE=2 MASTER_ADDR=localhost MASTER_PORT=29500 TORCHELASTIC_RUN_ID=none"
    )
    return "sh", "-c", f'for i in 0 1; do RANK=$(({first_rank} + i)) LOCAL_RANK=$i {given} "$@" & done; wait', "sh"


@pytest.mark.parametrize("is_inside", [True, False])
def test_torchrun_ranks_share_one_trace(is_inside):
    launcher = (*torchrun(0, 2), LAPSE, "record") if is_inside else (LAPSE, "record", *torchrun(0, 2))
    for _ in range(2):
        run(*launcher, *WORK, env=slurm(0, 1))
    assert ranks() == ranks("trace.1.lapse") == [0, 1]


@pytest.mark.parametrize("under_slurm", [True, False])
def test_torchrun_on_several_hosts(under_slurm):
    for node in 0, 1:
        run(*torchrun(2 * node, 4), LAPSE, "record", *WORK, env=slurm(node, 2) if under_slurm else {})
    assert ranks() == [0, 1, 2, 3] and os.listdir() == ["trace.lapse"]


def test_late_rank_joins_a_packed_trace_that_tells_of_many_deaths():
    ten_times = "sh", "-c", 'for i in $(seq 10); do "$@"; done', "sh"
    lapse("record", *ten_times, LAPSE, "record", *WORK, env={"LAPSE_RUN": "job"})
    assert Path("trace.lapse").is_file()
    lapse("record", *WORK, env={"LAPSE_RUN": "job"})
    assert os.listdir() == ["trace.lapse"] and counts("trace.lapse") == {"child": 1100}


def test_a_variable_called_rank_is_not_enough():
    assert ranks(record(*WORK, env={"RANK": "3"})) == [None]


AS_TASK = ("sh", "-c", 'SLURM_TASK_PID=$$ exec "$@"', "sh")


def test_srun_inside_another_launcher():
    stale = {"OMPI_COMM_WORLD_RANK": "7", "PMIX_RANK": "7", "PMIX_NAMESPACE": "outer"}
    for step in 0, 1:
        for rank in 0, 1:
            run(*AS_TASK, LAPSE, "record", *WORK, env={**stale, **slurm(rank, 2, step)})
    assert ranks() == ranks("trace.1.lapse") == [0, 1]


@pytest.mark.parametrize("wrapper", [(), ("sh", "-c", '"$@"; true', "sh")])
def test_each_step_that_a_slurm_shell_starts_is_a_run(wrapper):
    for step in 0, 1:
        for rank in 0, 1:
            given = slurm(rank, 2, step, PTY_PORT=40001)
            run(*AS_TASK, *wrapper, LAPSE, "record", *WORK, env=given, start_new_session=True)
    assert ranks() == ranks("trace.1.lapse") == [0, 1]


@pytest.mark.parametrize(
    "pmi", [{}, {"PMIX_RANK": "0", "PMIX_NAMESPACE": "slurm.pmix.4711.0"}, {"PMI_RANK": "0", "PMI_JOBID": "4711.0"}]
)
def test_each_command_in_a_slurm_shell_is_a_run(pmi):
    master, terminal = os.openpty()
    given = {**slurm(0, 4, PTY_PORT=40001), **pmi}
    run("setsid", "--wait", "--ctty", *AS_TASK, *TWICE, LAPSE, "record", *WORK, env=given, stdin=terminal)
    os.close(master)
    os.close(terminal)
    assert ranks() == ranks("trace.1.lapse") == [0]


def flock_that(result):
    """The environment of a file system whose locks all fail, or all seem free."""
    source = f"#include <errno.h>\nint flock(int file, int how) {{ errno = ENOSYS; return {result}; }}"
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", "flock.so", input=source)
    return {"LD_PRELOAD": str(Path("flock.so").resolve())}


def start_rank(rank, job, given, *command):
    environment = {**os.environ, **given, "PMIX_RANK": str(rank), "PMIX_NAMESPACE": job}
    return subprocess.Popen([LAPSE, "record", *command], env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@pytest.mark.parametrize("result", [-1, 0], ids=["noflock", "localflock"])
def test_without_locks_no_rank_packs_what_another_is_writing(result):
    given = flock_that(result)
    with start_rank(1, "job", given, "sh", "-c", 'echo; read _; "$@"', "sh", *WORK) as slow:
        slow.stdout.readline()
        said = lapse("record", *WORK, env={**given, "PMIX_RANK": "0", "PMIX_NAMESPACE": "job"}).stderr
        assert "locks" in said and Path("trace.lapse").is_dir()
    assert ranks() == [0, 1] and Path("trace.lapse").is_dir()


def test_without_locks_ranks_that_start_together_move_the_earlier_trace_once():
    given = flock_that(-1)
    for job in "abc":
        for process in [start_rank(rank, job, given, *WORK) for rank in range(8)]:
            process.communicate()
    assert sorted(os.listdir()) == ["flock.so", "trace.1.lapse", "trace.2.lapse", "trace.lapse"]
    assert ranks() == ranks("trace.1.lapse") == ranks("trace.2.lapse") == list(range(8))


def test_without_locks_a_lone_run_is_still_packed():
    assert record(*WORK, env=flock_that(-1)).is_file()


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
