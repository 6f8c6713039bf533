"""The man pages and shell completion say what --help says."""
import re
import shlex
from pathlib import Path

import pytest
from building import need
from harness import BUILD, lapse, run, unsanitized

pytestmark = unsanitized

MANUAL = BUILD / "manual"
COMMANDS = ["record", "top", "report", "export", "diff", "view", "sql", "info"]


def flags_in_help(command):
    return set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", lapse(command, "--help").stdout, re.M))


def render(name):
    need("man")
    result = run(
        "man", "--warnings=w", "--local-file", MANUAL / f"man1/{name}.1", env={"MANWIDTH": "200", "LC_ALL": "C.UTF-8"}
    )
    assert result.stderr == ""
    return result.stdout


def bash(*words):
    script = (
        f"source {shlex.quote(str(MANUAL / 'lapse'))}; COMP_WORDS=(lapse {shlex.join(words)}); "
        f"COMP_CWORD={len(words)}; _lapse; printf '%s\\n' \"${{COMPREPLY[@]}}\""
    )
    result = run("bash", "-c", script)
    assert result.stderr == ""
    return set(result.stdout.splitlines()) - {""}


def zsh(line):
    """Presses Tab after `line` in a real line editor, and gives the line that results."""
    need("zsh")
    Path("setup").write_text(
        f"""
        fpath=({shlex.quote(str(MANUAL))} $fpath)
        autoload compinit; compinit -u -D
        finish() {{ zle complete-word; print -r -- $BUFFER > completed; exit }}
        zle -N finish; bindkey -e '^I' finish
    """
    )
    run(
        "zsh",
        "-f",
        "-c",
        r"""
        zmodload zsh/zpty; zpty shell zsh -f -i
        zpty -w shell 'source ./setup; print ready$?'; zpty -r shell seen '*ready0*'
        zpty -w -n shell "$1"$'\t'; zpty -r shell > /dev/null; true
    """,
        "zsh",
        line,
        env={"TERM": "xterm"},
    )
    return Path("completed").read_text().strip()


def test_main_page_leads_to_each_command():
    assert re.findall(r"lapse-(\w+)\(1\)", render("lapse")) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_page_has_every_flag_and_example(command):
    page = render(f"lapse-{command}")
    assert set(re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", page, re.M)) >= flags_in_help(command) > {"--help"}
    examples = re.findall(r"^  (\S.*)", lapse(command, "--help").stdout.partition("Examples:")[2], re.M)
    assert examples and [example for example in examples if example not in page] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_bash_completes_every_flag(command):
    assert bash(command, "--") == flags_in_help(command)


def test_bash_completes_commands_choices_and_paths():
    Path("my run.lapse").touch()
    assert bash("") == {*COMMANDS, "--help", "--version"}
    assert (
        bash("report", "--view", "s") == bash("report", "--view", "=", "s") == {"summary", "slowest", "spans", "stacks"}
    )
    assert bash("top", "--view", "") == {"summary", "tree", "stacks"}
    assert bash("record", "--sample", "--", "printen") == bash("record", "--sample", "printen") == {"printenv"}
    assert bash("record", "--sample", "=", "99", "--fu") == {"--functions"}
    assert bash("report", "--top", "") == set()
    assert bash("report", "--top", "3", "m") == bash("export", "-o", "") == {"my run.lapse"}
    assert bash("record", "--", "printen") == {"printenv"}
    assert bash("record", "ls", "--r") == set()


@pytest.mark.parametrize(
    "typed,completed",
    [
        ("lapse exp", "lapse export"),
        ("lapse report --view tr", "lapse report --view tree"),
        ("lapse report --top 3 --bott", "lapse report --top 3 --bottom-up"),
        ("lapse export -o setu", "lapse export -o setup"),
        ("lapse record -- printen", "lapse record -- printenv"),
        ("lapse record --sample=99 --functi", "lapse record --sample=99 --functions"),
        ("lapse record --sample printen", "lapse record --sample printenv"),
        ("lapse top --view st", "lapse top --view stacks"),
    ],
)
def test_zsh_completes(typed, completed):
    assert zsh(typed) == completed
