"""Real Nsight Systems, as the other tool."""
from collections import Counter

from harness import BUILD, counts, marks, program, qualified, record, unsanitized
from nvtx_guests import Nsight, guest, nsight

pytestmark = unsanitized


def tally(events, *types):
    return Counter(
        qualified({"domain": event["domain"], "name": event["text"]}) for event in events if event["eventType"] in types
    )


def named(events, text):
    return [event for event in events if event["text"] == text]


def categories(events):
    return {
        (event["domain"], event["category"]): event["text"] for event in events if event["eventType"] == Nsight.CATEGORY
    }


def test_one_nvtx_program_gives_both_tools_the_same_names_and_counts():
    events, trace = nsight(guest("phases")), record(guest("phases"))
    assert tally(events, Nsight.PUSH_POP, Nsight.START_END) == counts(trace) != {}
    assert tally(events, Nsight.MARK) == marks(trace) != {}


def test_nsight_sees_our_annotations_while_lapse_records_them_too():
    events = nsight("env", "LAPSE_OUTPUT=trace.lapse", program("annotate_model"), "everything")
    assert tally(events, Nsight.PUSH_POP, Nsight.START_END) == counts("trace.lapse") != {}
    assert tally(events, Nsight.MARK) == marks("trace.lapse") != {}
    [read] = named(events, "read")
    assert (categories(events)["disk", read["category"]], read["color"] & 0xFFFFFFFF, read["int32Value"]) == (
        "io",
        0xFFFF6347,
        -7,
    )
    assert [event["doubleValue"] for event in named(events, "number") if event["doubleValue"]] == [0.1]
    assert {event["text"] for event in events if event["eventType"] == Nsight.THREAD} == {"boss", "helper"}


def test_nsight_sees_the_server_examples_spans():
    events = nsight("env", "LAPSE_OUTPUT=trace.lapse", BUILD / "examples/server", 40)
    assert tally(events, Nsight.START_END) == counts("trace.lapse") and counts("trace.lapse")["server/request"] == 120
    requests = [event for event in named(events, "request") if event["eventType"] == Nsight.START_END]
    assert Counter(event["int32Value"] for event in requests) == {number: 3 for number in range(40)}
    assert {categories(events)["server", event["category"]] for event in requests} == {"small", "large"}
    assert {event["color"] & 0xFFFFFFFF for event in named(events, "sort")} == {0xFFFF6347}
    starts = named(events, "small request") + named(events, "large request")
    flows = Counter(event["uint64Value"] for event in starts)
    assert len(flows) == 40 and Counter(event["uint64Value"] for event in named(events, "flow end")) == flows
