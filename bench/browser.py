"""Drives one tab of headless Chromium or Firefox, through Puppeteer. The browser has no network."""
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tools import ISOLATED, PEERS

# For each browser: Puppeteer's name for it, and the names of its program.
KINDS = {"chromium": ("chrome", ["chromium"]), "firefox": ("firefox", ["firefox-esr", "firefox"])}
PUPPETEER = PEERS / "puppeteer"

Point = tuple[float, float]


def find(kind: str = "chromium") -> str | None:
    """The browser's program, if both it and Puppeteer are installed."""
    programs = [shutil.which(name) for name in KINDS[kind][1]] if PUPPETEER.is_dir() else []
    return next(filter(None, programs), None)


class Page:
    """Each action returns once its effect has been drawn. `holding` is a key such as "Shift" or "Control"."""

    def __init__(self, kind: str = "chromium", width: int = 1280, height: int = 640, scale: float = 1) -> None:
        self.kind, self.visits = kind, 0
        self.folder = tempfile.TemporaryDirectory(prefix="lapse-browser-", ignore_cleanup_errors=True)
        home = self.folder.name
        settings = (PUPPETEER, KINDS[kind][0], find(kind), f"{home}/profile", width, height, scale)
        self.process = subprocess.Popen(
            [*ISOLATED, "node", Path(__file__).with_suffix(".js"), *map(str, settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "HOME": home, "TMPDIR": home},
            encoding="utf-8",
        )

    def close(self) -> None:
        self.process.communicate(timeout=120)
        self.folder.cleanup()

    def call(self, *request: object) -> Any:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(request), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline() or '{"error": "the browser has exited"}')
        if "error" in answer:
            raise RuntimeError(f"{request[0]}: {answer['error']}")
        return answer.get("result")

    def open(self, path: Path, fragment: str = "") -> None:
        """The query makes it a new document, even if only the fragment is new."""
        self.visits += 1
        self.call("open", "", f"{path.resolve().as_uri()}?{self.visits}#{fragment}")

    def prepare(self, script: str) -> None:
        """Runs a script in every later document, before its own."""
        self.call("prepare", script)

    def errors(self) -> Any:
        """The exceptions, errors and warnings since the last call."""
        return self.call("errors")

    def run(self, function: str, *arguments: Any) -> Any:
        """Calls a JavaScript function, and returns what it returns or promises."""
        return self.call("run", f"({function})(...{json.dumps(arguments)})")

    def hover(self, x: float, y: float) -> None:
        self.call("hover", "", x, y)

    def drag(self, start: Point, end: Point | None, holding: str = "") -> None:
        self.call("drag", holding, start, end)

    def click(self, x: float, y: float) -> None:
        self.drag((x, y), None)

    def wheel(self, x: float, y: float, dx: float, dy: float, holding: str = "") -> None:
        self.call("wheel", holding, x, y, dx, dy)

    def press(self, key: str, holding: str = "") -> None:
        self.call("press", holding, key)

    def type(self, text: str) -> None:
        self.call("type", "", text)

    def screenshot(self, path: Path) -> None:
        self.call("screenshot", str(path.resolve()))
