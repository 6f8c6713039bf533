"""Every process of a run records into one trace, and nothing is counted twice."""
import os
import subprocess
from pathlib import Path

import pytest
from harness import LAPSE, counts, info, isolated, paths, peer, problems, program, record, run, unsanitized
from nvtx_guests import INJECTOR

PROCESSES = program("survival_processes")


@pytest.fixture(params=["lapse record", "LAPSE_OUTPUT"])
def recorded(request):
    def start(*command):
        if request.param == "lapse record":
            return run(LAPSE, "record", *command)
        return run(*command, env={"LAPSE_OUTPUT": "trace.lapse", "NVTX_INJECTION64_PATH": str(INJECTOR)})

    return start


@pytest.mark.parametrize("how", ["by_fork", "by_bare_fork"])
def test_fork_while_other_threads_record(recorded, how):
    busy = int(recorded(PROCESSES, how).stdout)
    found = counts("trace.lapse")
    assert sum(found.pop(name) for name in list(found) if name.startswith("busy")) == busy
    assert found == {"across": 40, "range across": 40, "child": 4000}
    assert paths("trace.lapse", "--name", "child", "--name", "across") == {"across": 40, "child": 4000}
    assert problems("trace.lapse") == {} and len(info("trace.lapse")["processes"]) == 41


@pytest.mark.parametrize("how", ["by_vfork", "by_spawn", "by_exec"])
def test_new_program_joins_the_trace(recorded, how):
    recorded(PROCESSES, how)
    assert (counts("trace.lapse"), problems("trace.lapse")) == ({"parent": 2, "child": 100}, {})
    assert os.listdir() == ["trace.lapse"] and len(info("trace.lapse")["processes"]) == 2


def test_programs_of_one_script_share_a_trace(recorded):
    recorded("sh", "-c", f"{PROCESSES} child; {PROCESSES} child; true")
    assert counts("trace.lapse") == {"child": 200} and os.listdir() == ["trace.lapse"]


def test_child_that_records_nothing_leaves_nothing():
    run(PROCESSES, "idle_child", env={"LAPSE_OUTPUT": "trace.lapse"})
    assert counts("trace.lapse") == {"parent": 1}
    assert len(list(Path("trace.lapse").glob("*-*.lapse"))) == 1


def test_daemon_that_outlives_the_command_goes_on_recording():
    with subprocess.Popen(
        [LAPSE, "record", PROCESSES, "by_daemon"], stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.wait() == 0
        process.stdin.close()
        assert b"stays a folder" in process.stderr.read()
    assert (counts("trace.lapse"), problems("trace.lapse")) == ({"parent": 2, "child": 100}, {})


@unsanitized
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_python_multiprocessing(recorded, method):
    Path("pool.py").write_text(
        f"""if True:
        import multiprocessing, nvtx

        @nvtx.annotate("task")
        def task(number):
            return number

        def start(barrier):  # the pool kills its workers, and one that was still joining the trace would leave its lock
            nvtx.mark("started")
            barrier.wait()

        if __name__ == "__main__":
            context = multiprocessing.get_context("{method}")
            with nvtx.annotate("all"), context.Pool(3, start, [context.Barrier(3)]) as pool:
                pool.map(task, range(500))
    """
    )
    recorded(peer("python") / "bin/python", "pool.py")
    assert (paths("trace.lapse"), problems("trace.lapse")) == ({"all": 1, "task": 500}, {})
    assert sorted(os.listdir()) == ["pool.py", "trace.lapse"]


@pytest.mark.parametrize("launcher", ["env LAPSE_OUTPUT=small/trace.lapse", f"{LAPSE} record -o small/trace.lapse"])
@pytest.mark.parametrize("room", ["0", "4K", "12K"])
def test_process_that_cannot_make_its_file_counts_its_losses_until_it_can(launcher, room):
    Path("small").mkdir()
    fill = f"cat /dev/zero > small/filler; truncate --size=-{room} small/filler"
    worker = f"{launcher} {PROCESSES} late_worker '{fill}' small/filler"
    script = f"mount -t tmpfs -o size=2M none small && {worker} && cp -r small/trace.lapse ."
    assert run(*isolated("--mount"), "sh", "-c", script).stderr.count("the disk is full") == 1
    kept = counts("trace.lapse")
    assert kept["parent"] == 1000 and kept["child"] > 5000
    assert problems("trace.lapse") == {"dropped_events": 10000 - kept["child"]}


def test_same_trace_given_twice_counts_once():
    trace = record(PROCESSES, "child")
    assert counts(trace, trace) == {"child": 100}
