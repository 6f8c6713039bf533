"""<lapse/report.h>."""
import os

import pytest
import sampled
import samples
from harness import lapse, program, run

CLIENT = program("library_client")


@pytest.mark.parametrize(
    "view", ["summary", "tree", "counters", "marks", "slowest", "why", "history", "locks", "spans", "flows", "stacks"]
)
@pytest.mark.parametrize("form", ["text", "json", "csv"])
def test_writes_what_the_command_line_does(view, form):
    written = run(CLIENT, "write_view", samples.shop().save(), view, form)
    assert written.stdout == lapse("report", "--view", view, "--format", form).stdout != "" and written.stderr == ""


def test_visits_events_and_the_tree():
    assert run(CLIENT, "visit", samples.shop().save()).stdout.splitlines() == [
        "parse 200 300 0",
        "parse 300 350 0",
        "query 100 1000 2",
        "1 query 2 1100",
        "2 parse 2 150",
    ]


def test_visits_sampled_functions():
    assert (
        run(CLIENT, "visit_functions", sampled.game().save()).stdout == "load /bin/app 20 20000\ndraw /bin/app 6 6000\n"
    )


def test_filters_hold_for_one_call():
    assert run(CLIENT, "filter", samples.shop().save()).stdout == "1 q 1 900\n1 query 2 1100\n2 parse 2 150\n"


def test_program_reports_on_itself_with_no_path():
    assert [line.split()[:3] for line in run(CLIENT, "itself").stdout.splitlines()] == [
        ["1", "step", "100000"],
        ["1", "step", "200000"],
    ]
    assert os.listdir() == []
