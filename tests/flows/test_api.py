"""<lapse/flow.h>, as programs use it."""
import signal

import pytest
from building import STRICT, need
from harness import LIBDIR, ROOT, problems, program, qualified, record, report, run, unsanitized
from nvtx_guests import forwarded

API = program("flows_api")


def flows(trace):
    """Ended and open flows, by name."""
    return {qualified(row): (row["count"], row["open"]) for row in report(trace, "--view", "flows")["flows"]}


def test_flows_end_on_another_thread():
    trace = record(API, "threads")
    assert (flows(trace), problems(trace)) == ({"queue/job": (100, 0)}, {})


def test_with_nobody_listening_there_is_no_flow():
    run(API, "unheard")


def test_flows_cross_a_fork_and_an_exec():
    assert flows(record(API, "processes")) == {
        "forked": (1, 0),
        "executed": (1, 0),
        "parent's": (1, 0),
        "child's": (0, 1),
    }


def test_killed_process_leaves_its_flow_open():
    assert flows(record(API, "killed", status=128 + signal.SIGKILL)) == {"job": (1, 1)}


def test_ring_keeps_the_latest_flows_and_none_is_open():
    [(count, left_open)] = flows(record(API, "many", 300_000, flags=["--ring", "1M"])).values()
    assert 1000 < count < 300_000 and left_open == 0


def test_flow_gets_its_end_in_a_pause_and_none_starts_there():
    trace = record(API, "paused")
    assert (flows(trace), problems(trace)) == ({"before": (1, 0)}, {})


def test_flow_that_starts_in_the_capture_range_gets_its_end_after_it():
    trace = record(API, "captured", flags=["--capture-range", "capture"])
    assert (flows(trace), problems(trace)) == ({"inside": (1, 0)}, {})


def test_excluded_domain_leaves_no_point_of_its_flows():
    trace = record(API, "one", flags=["--exclude-domain", "queue"])
    assert (flows(trace), problems(trace)) == ({"other": (1, 0)}, {})


def test_unknown_id_is_counted():
    trace = record(API, "end_given", 42)
    assert (flows(trace), problems(trace)) == ({}, {"unknown_flows": 1})


@pytest.mark.parametrize("env", [{}, {"LAPSE_OUTPUT": "trace.lapse"}])
def test_tool_gets_each_point_as_a_mark_with_the_id(env):
    *calls, flow = forwarded(API, "one", env=env)
    assert int(flow) != 0
    assert calls[1:4] == [
        f"mark queue/job color=ffff6347 u64={flow}",
        f"mark /flow step u64={flow}",
        f"mark /flow end u64={flow}",
    ]


def test_flow_that_only_the_tool_saw_start_is_no_problem_in_the_trace():
    calls = forwarded(API, "paused", env={"LAPSE_OUTPUT": "trace.lapse"})
    assert [call.split(" u64")[0][6:] for call in calls] == ["before", "during", "flow step", "flow end", "flow end"]
    assert (list(flows("trace.lapse")), problems("trace.lapse")) == (["before"], {})


@unsanitized
def test_header_works_in_cpp():
    need("g++")
    source = ROOT / "tests/flows/programs/api.c"
    includes = ("-I", ROOT / "include", "-I", ROOT / "tests/support")
    run("g++", *STRICT, *includes, "-x", "c++", source, "-L", LIBDIR, "-llapse", f"-Wl,-rpath,{LIBDIR}", "-o", "api")
    assert flows(record("./api", "threads")) == {"queue/job": (100, 0)}
