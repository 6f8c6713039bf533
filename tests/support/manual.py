"""Finds the pages of the manual, and the fenced blocks in them."""
import re
from typing import NamedTuple

from harness import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]


class Block(NamedTuple):
    language: str
    text: str
    start: int  # where `text` begins in the page
    line: int

    @property
    def file(self):
        """The name in a first line such as `/* app.c */` or `# train.py`, or None."""
        named = re.match(r"(?:/\*|#) ([\w-]+\.\w+)(?: \*/)?\n", self.text)
        return named and named[1]


def title(page):
    return str(page.relative_to(ROOT))


def blocks(text):
    for found in re.finditer(r"^( *)```(\S*)\n(.*?)^\1```", text, re.M | re.S):
        yield Block(found[2], found[3], found.start(3), text.count("\n", 0, found.start()) + 1)


def prose(text):
    """All but the blocks and the inline code."""
    return re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.S)
