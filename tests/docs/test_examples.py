"""Each whole program in the manual compiles cleanly and runs, and each link, path and flag that it names exists."""
import functools
import re
from pathlib import Path

import pytest
from building import LINKED, STRICT
from harness import ROOT, lapse, peer, problems, report, run, unsanitized
from manual import PAGES, blocks, prose, title

pytestmark = unsanitized

COMPILERS = {"c": ("cc", "-x", "c", "-std=gnu11"), "cpp": ("c++", "-x", "c++", "-std=gnu++17")}


def whole_programs():
    """But for MPI's, which need another compiler. test_transcripts.py builds those."""
    for page in PAGES:
        for block in blocks(page.read_text()):
            if re.search(r"^ *int main\(", block.text, re.M) and "<mpi.h>" not in block.text:
                yield pytest.param(block.language.replace("++", "pp"), block.text, id=f"{page.name}:{block.line}")


@pytest.mark.parametrize("language,code", whole_programs())
def test_program_compiles_and_runs(language, code):
    nvtx = ("-isystem", peer("python") / "targets/x86_64-linux/include") if "<nvtx3/" in code else ()
    run(*COMPILERS[language], "-", *STRICT, "-O1", "-I", ROOT / "include", *nvtx, *LINKED, "-o", "example", input=code)
    alone = run("./example")
    if re.search(r"lapse_recording_(start|enable)|SetEnabled", code):
        assert alone.stdout or list(Path().glob("*.lapse"))
    else:
        lapse("record", "-o", "recorded.lapse", "--", "./example")
        assert report("recorded.lapse")["scopes"] and problems("recorded.lapse") == {}


def test_manual_has_programs_to_test():
    assert len(list(whole_programs())) >= 4


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=title)
def test_links_lead_somewhere(page):
    def is_sound(path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)", prose(page.read_text()))
    assert [link for link in links if not is_sound(*link)] == []


def test_readme_leads_to_every_page():
    linked = re.findall(r"\]\(([^)#]+)", (ROOT / "README.md").read_text())
    assert set(map(title, PAGES)) - set(linked) == {"README.md"}


def test_contributing_names_paths_that_exist():
    paths = re.findall(r"\b(?:src|tests|cmake|scripts|bench)/[\w./]*", (ROOT / "CONTRIBUTING.md").read_text())
    assert paths and [path for path in paths if "AREA" not in path and not (ROOT / path).exists()] == []


@functools.cache
def flags_of(command):
    return set(re.findall(r"--[\w-]+", lapse(command, "--help").stdout))


@pytest.mark.parametrize("page", PAGES, ids=title)
def test_commands_have_the_flags_that_are_given_to_them(page):
    calls = re.findall(r"\blapse (record|top|report|export|diff|view|sql|info)\b([^`#&|;\n]*)", page.read_text())
    given = [(command, flag) for command, rest in calls for flag in re.findall(r" (--[\w-]+)", rest.split(" -- ")[0])]
    assert [(command, flag) for command, flag in given if flag not in flags_of(command)] == []
