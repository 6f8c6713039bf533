"""Events and samples that a program submits afterwards, on clocks and scopes of its own."""
import pytest
from harness import counts, fields, marks, paths, problems, record, rows, sql
from nvtx_guests import guest

NESTED = {"live": 1, "live;frame": 1, "live;frame;pass": 1, "live;frame;pass;draw": 2, "copy": 1}
ZERO = "(SELECT time_ns FROM marks WHERE name = 'zero')"


def scenario(name, **options):
    return record(guest("deferred"), name, **options)


@pytest.mark.parametrize("name, status, times", [("nested", 0, 1), ("killed", 137, 1), ("forked", 0, 2)])
@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_they_nest_with_each_other_and_with_live_ranges(name, status, times, clock):
    trace = scenario(name, status=status, env={"LAPSE_CLOCK": clock})
    assert paths(trace) == {path: count * times for path, count in NESTED.items()}
    own = {name: row["self_ns"] // times for name, row in rows(trace, "--domain", "late").items()}
    assert own == {"late/frame": 0, "late/pass": 100, "late/draw": 900, "late/copy": 1000}
    assert (
        sql(trace, "SELECT m.name, s.name AS scope FROM marks m JOIN scopes s ON s.id = scope_id")
        == [("irq", "draw")] * times
    )
    assert sql(trace, "SELECT * FROM fields") == [] and problems(trace) == {}


def test_a_ring_keeps_the_latest_and_counts_the_rest():
    trace = scenario("many", flags=("--ring", "64K"))
    kept = counts(trace)
    assert 0 < kept["late/outer"] == paths(trace)["outer;inner"]
    assert problems(trace) == {"overwritten_events": 40000 - sum(kept.values())}


def test_the_moment_of_the_call_decides_what_is_captured():
    assert marks(scenario("captured", flags=("--capture-range", "capture"))) == {"late/within": 1}
    assert counts(scenario("nested", flags=("--exclude-domain", "late"))) == {"live": 1}


def test_a_scope_is_a_track_and_a_thread_id_is_that_thread():
    query = "SELECT s.name, t.name AS thread, tid, depth FROM scopes s JOIN threads t ON t.id = thread_id ORDER BY 1"
    assert sql(scenario("places"), query) == [
        ("copy", "GPU[0]", 0, 0),
        ("elsewhere", "", 1, 0),
        ("graph", "GPU[0]/queue[3]", 0, 0),
        ("kernel", "GPU[0]/queue[3]", 0, 1),
    ]


def test_halves_are_paired_by_nesting_and_by_range_id():
    trace = scenario("halves")
    assert sql(trace, "SELECT name, kind, duration_ns, self_ns FROM scopes ORDER BY start_ns") == [
        ("outer", "scope", 100, 80),
        ("hit", "scope", 20, 20),
        ("first", "interval", 50, 50),
        ("second", "interval", 80, 80),
    ]
    assert set(fields(trace, "scopes", "second")) == {("id", 2, "u64")}
    assert problems(trace) == {"open_scopes": 1, "unmatched_ends": 1, "unknown_ranges": 1}


def test_every_way_to_tie_a_clock_to_ours():
    trace = scenario("synced")
    ways = ["a point and a rate", "factor", "of its scope", "table", "two points"]
    assert sql(trace, f"SELECT name, start_ns - {ZERO}, end_ns - {ZERO} FROM scopes ORDER BY 1") == [
        (way, 2_000_000, 5_000_000) for way in ways
    ]
    assert problems(trace) == {"unknown_times": 2}


def test_clocks_that_can_be_read_need_no_sync_points():
    trace = scenario("readable")
    clocks = ["counter", "wall", "raw", "boot", "epoch", "source", "source with data"]
    assert {path for path in paths(trace) if "within" in path} == {f"around;{clock};within" for clock in clocks}
    assert problems(trace) == {}


def test_samples_in_a_batch_have_their_own_times():
    trace = scenario("samples")
    assert sql(trace, f"SELECT name, time_ns - {ZERO}, value FROM counters ORDER BY 1, 2") == [
        (name, *sample) for name in ("each", "first", "inside", "last") for sample in [(10, 1), (30, 2)]
    ]
    assert problems(trace) == {"bad_payloads": 1}
