"""Programs on NVIDIA's own headers, recorded through the injection library."""
import pytest
from harness import (
    counters,
    counts,
    fields,
    info,
    lapse,
    marks,
    paths,
    peer,
    problems,
    record,
    report,
    rows,
    run,
    sql,
    unsanitized,
)
from nvtx_guests import INJECTOR, guest

CORE_COUNTS = {
    "step 0": 50,
    "step 1": 50,
    "wide": 200,
    "range": 3,
    "disk/payload": 6,
    "disk/painted": 2,
    "disk/garbage": 1,
    "disk/read": 1,
    "net/send": 1,
    "net/request": 1,
}


def test_core_calls():
    trace = record(guest("core"), "levels")
    assert (counts(trace), marks(trace), problems(trace)) == (
        CORE_COUNTS,
        {"mark": 3, "sorted": 2, "net/arrived": 1},
        {},
    )
    assert [row[1:] for row in fields(trace, "scopes", "payload")] == [
        (str(2**64 - 1), "u64"),
        (-(2**63), "i64"),
        (0.1, "f64"),
        (2**32 - 1, "u32"),
        (-7, "i32"),
        (2.5, "f32"),
    ]
    assert sql(trace, "SELECT category, color FROM scopes WHERE name IN ('painted', 'garbage') ORDER BY id") == [
        ("early", "#11223380"),
        ("late", "#445566"),
        (None, None),
    ]
    assert sql(trace, "SELECT category FROM marks WHERE name = 'sorted'") == [("global narrow",), ("global wide",)]
    assert sql(trace, "SELECT name FROM threads") == [("named by the helper",), ("helper",)]


def test_levels_are_right_with_no_recording():
    run(guest("core"), "levels", env={"NVTX_INJECTION64_PATH": str(INJECTOR)})


def test_payload_and_counter_extensions():
    trace = record(guest("extensions"))
    assert (counts(trace), marks(trace)) == (
        {"comm/reduce": 2, "another domain's": 1, "comm/copy": 3},
        {"comm/reduce": 2},
    )
    described = [("operation", "max"), ("bytes", 4096), ("peer", "rank 3")]
    assert [row[:2] for row in fields(trace, "marks", "reduce")] == described * 2
    assert [row[:2] for row in fields(trace, "scopes", "reduce")] == [*described, ("payload", -2)] * 2
    assert sql(trace, "SELECT DISTINCT category, color FROM marks") == [("collective", "#102030")]
    assert rows(trace)["comm/copy"]["sum_ns"] == 700
    assert counters(trace) == {
        "comm/depth": -4,
        "comm/drained": 0,
        "comm/energy": 3.75,
        "comm/cache.hits": 111,
        "comm/cache.load": 0.75,
    }
    assert problems(trace) == {}


def test_resources_and_locks():
    trace = record(guest("objects"))
    resources = info(trace)["resources"]
    assert len(resources) == 29 and all(resource["type"] for resource in resources)
    assert [
        (row["name"], row["acquisitions"], row["failures"]) for row in report(trace, "--view", "locks")["locks"]
    ] == [("journal", 3, 2)]
    assert problems(trace) == {}


@pytest.mark.parametrize(
    "mistake,kept,expected",
    [
        ("stray_pops", 1, {"unmatched_ends": 2}),
        ("unknown_ranges", 1, {"unknown_ranges": 2}),
        ("destroyed_domain", 2, {"bad_handles": 3}),
        ("made_up_handles", 0, {"bad_handles": 7}),
        ("destroyed_objects", 0, {"bad_handles": 3}),
        ("foreign_string", 1, {"foreign_strings": 1}),
        ("short_structs", 0, {"bad_attributes": 56}),
        ("oversized_struct", 1, {}),
        ("unknown_tags", 2, {"bad_attributes": 3}),
        ("bad_payloads", 4, {"bad_payloads": 8}),
        ("null_names", 0, {}),
        ("odd_names", 0, {"cut_texts": 1}),
    ],
)
def test_mistake_is_counted_and_spoils_nothing(mistake, kept, expected):
    trace = record(guest("mistakes"), mistake)
    found = counts(trace)
    assert (found["around"], found["after"], found.get("app/kept", 0), problems(trace)) == (1, 1, kept, expected)
    assert marks(trace).keys() >= {"constructor", "atexit", "destructor"}


def test_linked_scopes_and_injected_ranges_nest_in_each_other():
    names = ["linked 1", "injected 2", "linked 3", "injected 4"]
    trace = record(guest("mixed"))
    assert (paths(trace), problems(trace)) == ({";".join(names[: depth + 1]): 20000 for depth in range(4)}, {})


def test_threads_that_race_to_register():
    trace = record(guest("threads"))
    assert (counts(trace), problems(trace)) == ({f"pool/job {number}": 120 for number in range(100)}, {})
    assert report(trace, "--view", "locks")["locks"][0]["acquisitions"] == 12000


def work(times):
    return {f"{domain}work": times for domain in ("", "disk/", "net/")}


@pytest.mark.parametrize(
    "flags,expected",
    [
        (("--capture-range", "frame@engine"), {"engine/frame": 2, **work(2)}),
        (("--capture-range", "frame"), {"engine/frame": 2, **work(2)}),
        (("--capture-range", "clean-up"), {"clean-up": 1, **work(1)}),
        (("--capture-range", "frame", "--domain", "disk"), {"disk/work": 2}),
        (("--domain", "disk", "--domain", "net"), {"disk/work": 7, "net/work": 7}),
        (("--exclude-domain", "", "--exclude-domain", "disk"), {"engine/frame": 2, "net/work": 7}),
    ],
)
def test_choosing_what_to_record(flags, expected):
    trace = record(guest("phases"), flags=flags)
    assert (counts(trace), problems(trace)) == (expected, {})
    assert marks(trace) == {name.replace("work", "done"): count for name, count in expected.items() if "work" in name}


def test_capture_range_that_never_appears_lists_the_names_seen():
    said = lapse("record", "--capture-range", "frame@disk", guest("phases")).stderr
    assert "never appeared" in said and "frame@engine" in said and "warm-up" in said


def test_cpp_wrapper():
    trace = record(guest("wrapper"))
    assert (counts(trace), marks(trace)) == (
        {"whole": 1, "solver/relax": 3, "solver/sweep": 3},
        {"solver/converged": 1},
    )
    assert sql(trace, "SELECT category, color, value FROM scopes JOIN fields ON owner_id = id") == [
        ("algebra", "#010203", level) for level in range(3)
    ]


@unsanitized
def test_old_shared_library():
    [library] = peer("nvtx-old").glob("targets/*/lib/libnvToolsExt.so.1")
    trace = record(guest("old"), library)
    assert (paths(trace), marks(trace), problems(trace)) == (
        {"old": 10, "old;new": 10, "range": 10},
        {"outlived": 1},
        {},
    )


@unsanitized
@pytest.mark.parametrize("arguments", ["loaded", "start", "loaded extension", "start extension"])
def test_child_forked_during_the_first_call_of_another_thread_records(arguments):
    assert marks(record(guest("early_fork"), *arguments.split())) == {"thread": 1, "child": 1}


def test_child_forked_before_a_tool_is_loaded_waits_in_nvtx_even_with_no_tool():
    """The limit that the manual states is NVTX's own."""
    run(guest("early_fork"), "setting", status=3)
