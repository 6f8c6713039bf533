"""Whatever the program does, Lapse doesn't harm it, and kept plus counted as dropped equals emitted."""
import os
import shutil
from pathlib import Path

import pytest
from harness import (
    LAPSE,
    counts,
    info,
    isolated,
    lapse,
    marks,
    paths,
    problems,
    program,
    record,
    report,
    require,
    rows,
    run,
    sql,
    unsanitized,
)

HOSTS = program("survival_hosts")
MANY = 200000
ALONE = {"LAPSE_OUTPUT": "trace.lapse"}


@pytest.mark.parametrize("when", ["early", "late"])
@pytest.mark.parametrize(
    "what",
    [
        "descriptors_reused",
        "folder_changed",
        pytest.param("descriptors_used_up", marks=unsanitized),
        "privileges_dropped",
    ],
)
@pytest.mark.parametrize("under_record", [False, True])
def test_odd_host_loses_nothing(what, when, under_record):
    require(what != "privileges_dropped" or os.geteuid() == 0, "root's permission")
    if under_record:
        assert len(lapse("record", HOSTS, what, when).stderr.splitlines()) == 1
    else:
        assert run(HOSTS, what, when, env=ALONE).stderr == ""
    found = problems("trace.lapse")
    if what == "descriptors_used_up":  # then a thread that loses its core can't open /proc
        found.pop("refused_readings", None)
    assert (counts("trace.lapse"), found) == ({"step": 2 * MANY}, {})
    assert marks("trace.lapse") == ({"child": 1} if what == "privileges_dropped" else {})


def test_plugin_at_the_address_of_an_unloaded_one_has_its_own_names():
    assert (
        run(HOSTS, "plugins", program("survival_first"), program("survival_second"), env=ALONE).stdout
        == "same address\n"
    )
    assert paths("trace.lapse") == {"host": 2, "host;first": 1, "host;second": 1}


def test_plugin_with_its_own_copy_keeps_no_descriptor():
    trace = record(HOSTS, "reloads", program("survival_private"))
    assert (counts(trace), problems(trace)) == ({"private": 200}, {})


def test_two_copies_of_lapse_nest_in_one_thread():
    trace = record(HOSTS, "plugins", program("survival_private"), program("survival_private"))
    assert (paths(trace), problems(trace)) == ({"host": 2, "host;private": 2}, {})
    assert [process["streams"] for process in info(trace)["processes"]] == [3] and len(info(trace)["threads"]) == 1


def test_recording_is_no_cancellation_point():
    trace = record(HOSTS, "cancelled")
    assert (counts(trace), problems(trace)) == ({"step": 4 * MANY, "cancelled": 0}, {"open_scopes": 2})


def test_scope_that_longjmp_skips_stays_open_and_ends_no_other():
    trace = record(HOSTS, "jumps")
    assert counts(trace) == {"landing": 1, "skipped": 0, "after": 1}
    assert paths(trace) == {"landing": 1, "landing;skipped": 1, "after": 1}


def test_signal_handlers_events_are_kept_or_counted():
    steps, handled = map(int, lapse("record", HOSTS, "signals").stdout.split())
    kept, found = counts("trace.lapse"), problems("trace.lapse")
    assert kept["step"] == steps and kept["handler"] > 0
    assert found == {"dropped_events": handled - kept["handler"]}


def test_events_before_main_and_after_it_are_kept():
    trace = record(HOSTS, "edges", env={"EDGES": "1"})
    assert counts(trace) == {"constructor": 1, "key destructor": 3, "exit handler": 1, "destructor": 1}
    assert problems(trace) == {}


@unsanitized
def test_100000_short_threads_stay_distinct_in_bounded_space():
    few_kib = int(run(HOSTS, "short_threads", 1000, env={"LAPSE_OUTPUT": "few.lapse"}).stdout)
    many_kib = int(run(HOSTS, "short_threads", 100000, env=ALONE).stdout)
    assert many_kib < few_kib + 8192
    assert sum(file.stat().st_size for file in Path("trace.lapse").iterdir()) < 100000 * 100
    assert sql("trace.lapse", "SELECT count(*), count(DISTINCT thread_id) FROM scopes") == [(100000, 100000)]


def test_thread_that_takes_over_a_lane_does_not_inherit_its_locks():
    [lock] = report(record(HOSTS, "lock_outlives_thread"), "--view", "locks")["locks"]
    assert lock["acquisitions"] == 1


def test_set_uid_program_ignores_the_environment():
    require(os.geteuid() == 0, "root's permission")
    shutil.copy(program("survival_clock"), "plain")
    shutil.copy("plain", "privileged")
    os.chown("privileged", -1, 65534)
    os.chmod("privileged", 0o2755)
    run("./privileged", env=ALONE)
    assert not Path("trace.lapse").exists()
    run("./plain", env=ALONE)
    assert counts("trace.lapse") == {"all": 1}


def check_loss_is_counted(result, cause):
    [warning] = (line for line in result.stderr.splitlines() if "can't add to" in line)
    assert cause in warning
    kept, found = counts("trace.lapse"), problems("trace.lapse")
    assert kept["step"] > 10000 and found.keys() == {"dropped_events"}
    assert sum(kept.values()) + found["dropped_events"] == 5 * MANY + 1
    assert "dropped" in lapse("report").stderr


def test_file_size_limit():
    check_loss_is_counted(run("prlimit", "--fsize=1000000", HOSTS, "at_length", env=ALONE), "size limit")


@pytest.mark.parametrize("launcher", ["env LAPSE_OUTPUT=small/trace.lapse", f"{LAPSE} record -o small/trace.lapse"])
def test_full_disk(launcher):
    Path("small").mkdir()
    script = f"mount -t tmpfs -o size=1500k none small && {launcher} {HOSTS} at_length && cp -r small/trace.lapse ."
    check_loss_is_counted(run(*isolated("--mount"), "sh", "-c", script), "disk is full")


def test_deleted_folder():
    check_loss_is_counted(lapse("record", HOSTS, "at_length", "rm -r trace.lapse"), "deleted")


@unsanitized
def test_no_room_for_even_the_names_is_said_once():
    [warning] = run("prlimit", "--fsize=0", HOSTS, "at_length", env=ALONE).stderr.splitlines()
    assert "runs on unrecorded" in warning and os.listdir() == []


def test_clock_that_steps_back_gives_no_negative_time():
    trace = record(program("survival_clock"), 5000, -1000000, 7000, env={"LAPSE_CLOCK": "monotonic"})
    assert sql(trace, "SELECT duration_ns FROM scopes ORDER BY id") == [(12000,), (5000,), (0,), (7000,)]
    assert problems(trace) == {"clock_steps": 1}


def test_idle_gap_of_days_is_exact():
    days_ns = 40 * 86400 * 10**9 + 1
    trace = record(program("survival_clock"), 3, days_ns, env={"LAPSE_CLOCK": "monotonic"})
    assert (rows(trace)["step"]["max_ns"], rows(trace)["all"]["total_ns"]) == (days_ns, days_ns + 3)


def test_untrusted_counter_is_left_alone():
    require(os.uname().machine == "x86_64", "an x86 processor")
    Path("source").write_text("kvm-clock\n")
    setting = "/sys/devices/system/clocksource/clocksource0/current_clocksource"
    run(*isolated("--mount"), "sh", "-c", f"mount --bind source {setting} && exec {HOSTS} jumps", env=ALONE)
    assert info("trace.lapse")["processes"][0]["clock"] == "monotonic"
