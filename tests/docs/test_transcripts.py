"""The commands in the manual's `console` blocks work, and print what the page shows.

Each page is followed from the top, in a folder of its own, on a terminal of 120 columns. A block whose first line
names a file is saved as that, and a `diff` block is applied. Output that ends in "..." shows only its first lines.

No two recordings have the same times. So `lapse record` is run and its trace is checked, and that is then replaced by
the one in traces/, from which the page was written. CONTRIBUTING.md says how to renew the pages and those traces.
"""
import contextlib
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from building import need
from harness import BUILD, LIBDIR, ROOT, counts, isolated, peer, run, unsanitized
from manual import PAGES, blocks, title

pytestmark = unsanitized

TRACES = Path(__file__).parent / "traces"
IS_UPDATING = bool(os.environ.get("UPDATE_MANUAL"))
ENVIRONMENT = {
    "COLUMNS": "120",
    "TERM": "dumb",
    "LC_ALL": "C.UTF-8",
    "BROWSER": "true",
    "PXR_WORK_THREAD_LIMIT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}
already_recorded = set()


def commands(block):
    """Each command of a `console` block, with the output that follows it."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block.text, re.M)


def transcripts(page):
    return [block for block in blocks(page.read_text()) if block.language == "console"]


def folder_of(command):
    """Where the traces that a command wrote are stored."""
    return TRACES / "-".join(re.findall(r"[A-Za-z0-9]+", re.sub(r"lapse( record)?", "", command)))[:64]


def shape(text):
    """The lines, without their figures and units."""
    return [re.sub(r"\d[\d.,]*( [nµm]?s\b)?", "#", line) for line in text.splitlines()]


class Reader:
    """Someone who has installed Lapse, and types what a page says."""

    def __init__(self):
        self.status = 0
        Path("examples").symlink_to(BUILD / "examples")
        shutil.copy(ROOT / "examples/shop.c", ".")
        self.tools = Path(".tools").resolve()
        self.tools.mkdir()
        (self.tools / "lapse.pc").write_text(
            f"Name: lapse\nDescription:\nVersion: 0\nCflags: -I{ROOT}/include\n"
            f"Libs: -L{LIBDIR} -Wl,-rpath,{LIBDIR} -llapse\n"
        )

    def provide_for(self, command):
        """Finds the other tools that a command needs, and returns what to put before it."""
        words = command.split()
        for name in {"python", "usdcat"}.intersection(words):
            if not (self.tools / name).exists():
                (self.tools / name).symlink_to(peer("python") / "bin" / name)
        need(*{"mpicc", "mpirun"}.intersection(words))
        return isolated() if "mpirun" in words else ()

    def type(self, command):
        shell = (*self.provide_for(command), "bash", "-c", f"(exit {self.status}); {command}")
        paths = {"PATH": f"{self.tools}:{BUILD}/bin:{os.environ['PATH']}", "PKG_CONFIG_PATH": str(self.tools)}
        screen, terminal = pty.openpty()
        streams = {"stdin": subprocess.DEVNULL, "stdout": terminal, "stderr": terminal}
        with subprocess.Popen(shell, env={**os.environ, **ENVIRONMENT, **paths}, **streams) as process:
            os.close(terminal)
            output = b""
            with contextlib.suppress(OSError):  # which is how a terminal says that nobody has it open
                while more := os.read(screen, 65536):
                    output += more
            os.close(screen)
        self.status = process.returncode
        return output.decode().replace("\r\n", "\n")

    def record(self, command, shown):
        stored = folder_of(command)
        if command not in already_recorded:
            output = self.type(command)
            # How far a program gets before `timeout` ends it depends on the machine's load.
            is_cut_short = "timeout" in command.split()
            assert self.status == (124 if is_cut_short else 0), output
            if IS_UPDATING and not stored.exists():
                stored.mkdir(parents=True)
                for name in re.findall(r"^lapse: wrote (\S+\.lapse)", output, re.M):
                    shutil.copy(name, stored)
                shown = shown and output
            if not is_cut_short:
                assert [line for line in shape(shown) if line not in shape(output)] == [], output
                for trace in stored.iterdir():
                    assert counts(trace.name, "--view", "summary") == counts(trace, "--view", "summary")
            already_recorded.add(command)
        self.status = 0
        shutil.copytree(stored, ".", dirs_exist_ok=True)
        return shown

    def follow(self, block):
        """Returns a `console` block's text as it should be."""
        text = ""
        for command, shown in commands(block):
            assert self.status == 0 or command == "echo $?", f"a command failed, and the page doesn't say so:\n{text}"
            output = self.record(command, shown) if "lapse record" in command else self.type(command)
            if shown.endswith("...\n"):
                output = "".join(output.splitlines(True)[: shown.count("\n") - 1]) + "...\n"
            text += f"$ {command}\n{output}"
        assert self.status == 0, text
        return text


@pytest.mark.parametrize("page", filter(transcripts, PAGES), ids=title)
def test_page_shows_what_its_commands_print(page):
    reader = Reader()
    text = page.read_text()
    updated, done = "", 0
    for block in blocks(text):
        if block.file:
            Path(block.file).write_text(block.text)
        elif block.language == "diff":
            run("git", "apply", input=block.text, env={"GIT_CEILING_DIRECTORIES": str(Path.cwd().parent)})
        elif block.language == "console":
            real = reader.follow(block)
            assert IS_UPDATING or block.text == real, f"{title(page)}:{block.line}: see CONTRIBUTING.md to renew it"
            updated, done = updated + text[done : block.start] + real, block.start + len(block.text)
    if IS_UPDATING:
        page.write_text(updated + text[done:])


def typed():
    return [command for page in PAGES for block in transcripts(page) for command, _ in commands(block)]


def test_every_stored_trace_is_used():
    assert set(TRACES.iterdir()) == {folder_of(command) for command in typed() if "lapse record" in command}


def test_every_view_is_shown():
    views = re.search(r"--view VIEW.*?(summary\|.*?)--format", run(BUILD / "bin/lapse", "report", "-h").stdout, re.S)[1]
    shown = {"summary", *re.findall(r"lapse report .*--view (\w+)", "\n".join(typed()))}
    assert shown == set(re.findall(r"\w+", views))
