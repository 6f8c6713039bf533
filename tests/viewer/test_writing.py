"""Writing pages, which needs no browser, and so runs under the sanitizers too."""
import json
import os
import re
import shlex
from pathlib import Path

import page_traces as traces
import pytest
import sampled
import samples
from harness import lapse

TRACES = [samples.shop, samples.hostile, sampled.game, traces.hitch, traces.wide, traces.hang, traces.engine]


def data_of(page):
    return json.loads(re.search(r'<script id="profile" type="application/json">(.*?)</script>', page, re.S)[1])


@pytest.mark.parametrize("make", TRACES)
def test_every_kind_of_trace_fits_in_the_smallest_page(stored, make):
    page = lapse("view", stored(make), "--max-size", "1MiB", "-o", "-").stdout
    assert len(page.encode()) <= 1 << 20 and data_of(page)["scopes"]


@pytest.mark.parametrize("make", TRACES)
def test_comparison_has_the_verdicts_of_the_terminal(stored, make):
    operands = stored(samples.shop), stored(traces.hitch), "vs", stored(make)
    expected = json.loads(lapse("diff", *operands, "--format", "json").stdout)
    changes = data_of(lapse("diff", *operands, "--format", "html").stdout)["comparison"]["changes"]
    assert [row["verdict"] for [row] in changes if row["kind"] in ("calls", "turns")] == [
        row["verdict"] for row in expected["scopes"]
    ]


def test_comparison_goes_to_a_file_but_never_over_a_trace(stored):
    trace = stored(samples.shop)
    assert lapse("diff", trace, trace, "-o", "diff.txt").stdout == ""
    assert Path("diff.txt").read_text() == lapse("diff", trace, trace).stdout
    assert "would replace a trace" in lapse("diff", trace, trace, "--format", "html", "-o", trace, status=2).stderr


def test_browser_opens_only_without_an_output():
    samples.shop().save()
    os.mkfifo("opened")
    browser = {"BROWSER": "sh -c 'echo \"$0\" > opened'"}
    lapse("view", "-o", "page.html", env=browser)
    lapse("view", env=browser)
    assert Path("opened").read_text() == f"{Path('trace.html').resolve()}\n"


def test_command_for_more_detail_has_a_switch_as_it_was_typed(stored):
    flags = ["--name", "f*", "--no-samples"]
    data = data_of(lapse("view", stored(sampled.game), *flags, "-o", "-").stdout)
    assert shlex.split(data["command"])[3:] == shlex.split(data["filters"]) == flags


def test_title_of_a_comparison_has_its_filters(stored):
    trace = stored(samples.shop)
    page = lapse("diff", trace, trace, "--name", "q*", "--to", "1s", "--format", "html").stdout
    assert data_of(page)["title"].endswith(" --name 'q*' --to 1s")
