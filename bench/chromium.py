"""Drives headless Chromium over its DevTools pipe, for the viewer's benchmark and tests. It opens files only."""
import base64
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
]
CONTROL, SHIFT = 2, 8

Message = dict[str, Any]


def find() -> str | None:
    return shutil.which(os.environ.get("CHROMIUM", "chromium"))


class Browser:
    def __init__(self) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="lapse-chromium-", ignore_cleanup_errors=True)
        flags = FLAGS + [f"--user-data-dir={self.folder.name}"] + (["--no-sandbox"] if os.geteuid() == 0 else [])
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", find() or "chromium", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.unread = b""
        self.calls = 0
        self.events: list[Message] = []

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *_: object) -> None:
        self.send("Browser.close", {})
        self.process.communicate(timeout=60)
        self.folder.cleanup()

    def send(self, method: str, parameters: Message, session: str | None = None) -> None:
        assert self.process.stdin
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": parameters}
        if session:
            message["sessionId"] = session
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()

    def receive(self) -> Message:
        assert self.process.stdout
        while b"\0" not in self.unread:
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            if not more:
                raise RuntimeError("Chromium has exited")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message: Message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, parameters: Message, session: str | None = None) -> Any:
        self.send(method, parameters, session)
        while (message := self.receive()).get("id") != self.calls:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]


class Page:
    """One tab, of a laptop's size. Each action returns once its effect has been drawn."""

    def __init__(self, browser: Browser, width: int = 1366, height: int = 768, scale: float = 1) -> None:
        self.browser = browser
        target = browser.call("Target.createTarget", {"url": "about:blank"})
        self.session = browser.call("Target.attachToTarget", target | {"flatten": True})["sessionId"]
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=scale, mobile=False
        )
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def call(self, method: str, **parameters: Any) -> Any:
        return self.browser.call(method, parameters, self.session)

    def open(self, path: Path, fragment: str = "") -> None:
        for url in "about:blank", f"{path.resolve().as_uri()}#{fragment}":
            self.browser.events.clear()
            self.call("Page.navigate", url=url)
            while not self.events("Page.loadEventFired"):
                self.browser.receive()
        self.settle()

    def events(self, method: str) -> list[Message]:
        """Since the page was opened."""
        return [event["params"] for event in self.browser.events if event["method"] == method]

    def errors(self) -> list[Message]:
        logged = [event for event in self.events("Log.entryAdded") if event["entry"]["level"] == "error"]
        return logged + self.events("Runtime.exceptionThrown")

    def run(self, function: str, *arguments: Any) -> Any:
        """Calls a JavaScript function, and returns what it returns or promises."""
        answer = self.call(
            "Runtime.evaluate",
            expression=f"({function})(...{json.dumps(arguments)})",
            returnByValue=True,
            awaitPromise=True,
        )
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["result"].get("description"))
        return answer["result"].get("value")

    def settle(self) -> None:
        self.run("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def mouse(self, kind: str, x: float, y: float, **details: Any) -> None:
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **details)

    def hover(self, x: float, y: float) -> None:
        self.mouse("mouseMoved", x, y)
        self.settle()

    def drag(self, start: tuple[float, float], end: tuple[float, float], modifiers: int = 0) -> None:
        self.mouse("mouseMoved", *start)
        self.mouse("mousePressed", *start, button="left", clickCount=1, modifiers=modifiers)
        if start != end:
            self.mouse("mouseMoved", *end, button="left", buttons=1, modifiers=modifiers)
        self.mouse("mouseReleased", *end, button="left", clickCount=1, modifiers=modifiers)
        self.settle()

    def click(self, x: float, y: float) -> None:
        self.drag((x, y), (x, y))

    def wheel(self, x: float, y: float, dx: float, dy: float, modifiers: int = 0) -> None:
        self.mouse("mouseWheel", x, y, deltaX=dx, deltaY=dy, modifiers=modifiers)
        self.settle()

    def press(self, key: str, modifiers: int = 0) -> None:
        code = f"Key{key.upper()}" if len(key) == 1 else key
        text = "\r" if key == "Enter" else key if len(key) == 1 else ""
        number = {"Tab": 9, "Enter": 13}.get(key, 0)
        for kind in "keyDown", "keyUp":
            self.call(
                "Input.dispatchKeyEvent",
                type=kind,
                key=key,
                code=code,
                text=text,
                modifiers=modifiers,
                windowsVirtualKeyCode=number,
            )
        self.settle()

    def type(self, text: str) -> None:
        self.call("Input.insertText", text=text)
        self.settle()

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
