"""Real samples, where they meet capture ranges, pauses, rings and snapshots."""
import pytest
from harness import lapse, problems, program, record, report, unsanitized
from sampling import SLOWLY, measured

pytestmark = unsanitized
PROGRAM = program("samples_phases")


def functions(trace, *flags):
    names = {row["name"] for row in report(trace, "--view", "functions", *flags)["functions"]}
    return names & {"before", "during", "after"}


@pytest.mark.parametrize(
    "flags, scenario, expected",
    [
        ([], "plain", {"before", "during", "after"}),
        (["-c", "middle"], "plain", {"during"}),
        ([], "paused", {"before", "after"}),
    ],
)
def test_samples_are_kept_while_the_recording_is(flags, scenario, expected):
    assert functions(record(PROGRAM, scenario, flags=[SLOWLY, *flags])) == expected


@measured
def test_samples_outside_the_capture_range_push_none_out_of_a_ring():
    record(PROGRAM, "trailing", flags=["--sample=5000", "-c", "middle", "--ring", "16K"])
    assert functions("trace.lapse") == {"during"} and "overwritten_samples" not in problems("trace.lapse")


@pytest.mark.parametrize("flags", [[], ["--ring", "1M"]])
def test_capture_range_that_never_opens_keeps_no_samples(flags):
    assert "never appeared" in lapse("record", "--sample", *flags, "-c", "absent", "--", PROGRAM, "plain").stderr
    assert report("trace.lapse", "--view", "functions")["samples"] == 0


def test_snapshot_of_a_ring_has_the_samples_of_the_call_that_broke_the_rule():
    record(PROGRAM, "plain", flags=[SLOWLY, "--ring", "1M", "--snapshot-when", "middle>1ms", "--snapshot-after", "1h"])
    assert functions("trace.snapshot-1.lapse", "--inside", "middle") == {"during"}
    assert "damaged_blocks" not in problems("trace.snapshot-1.lapse")


def test_run_with_no_events_suggests_sampling_and_a_sampled_one_does_not():
    assert "--sample" in lapse("record", "--", "true").stderr
    assert "wrote trace.lapse" in lapse("record", "--sample", "--", "true").stderr
