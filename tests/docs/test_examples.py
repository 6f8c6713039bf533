"""Each whole program in the README and the manual compiles cleanly, and runs."""
import re
from pathlib import Path

import pytest
from building import LINKED, STRICT
from harness import ROOT, lapse, peer, problems, report, run, unsanitized

pytestmark = unsanitized

PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
COMPILERS = {"c": ("cc", "-x", "c", "-std=gnu11"), "cpp": ("c++", "-x", "c++", "-std=gnu++17")}


def whole_programs():
    for page in PAGES:
        text = page.read_text()
        for block in re.finditer(r"^( *)```(\S*)\n(.*?)^\1```", text, re.M | re.S):
            if re.search(r"^ *int main\(", block[3], re.M):
                line = text.count("\n", 0, block.start()) + 1
                yield pytest.param(block[2].replace("++", "pp"), block[3], id=f"{page.name}:{line}")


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
