"""The playground in headless Chromium, opened from disk and worked as a person would work it."""

import base64
import json
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

ROOT = Path(__file__).resolve().parents[2]
SITE = ROOT / "build-playground/site"
sys.path.append(str(ROOT / "tests/cli"))

from browser import Browser, find_chromium  # noqa: E402

WIDE, NARROW = (1280, 720), (375, 740)
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "ArrowRight": 39, "ArrowDown": 40}
UNTIL = """new Promise((resolve, reject) => {{
  const deadline = Date.now() + 120000;
  const look = () => ({0}) ? resolve(true)
    : Date.now() > deadline ? reject(new Error("it never came true")) : setTimeout(look, 5);
  look();
}})"""


class Page(Browser):
    def __init__(self) -> None:
        chromium = find_chromium()
        assert chromium, "Chromium is not installed"
        super().__init__(chromium)
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(WIDE)

    def resize(self, size: tuple[int, int], scheme: str = "light") -> None:
        screen = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[feature])

    def run(self, script: str) -> Any:
        options = {"returnByValue": True, "awaitPromise": True}
        reply = self.call("Runtime.evaluate", expression=script, **options)
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{script}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def until(self, condition: str) -> None:
        self.run(UNTIL.format(condition))

    def settle(self) -> None:
        self.until("byId('results').ariaBusy === 'false'")

    def reopen(self, url: str) -> None:
        """Loads the page afresh, where a change after the # alone would not."""
        for address in ("about:blank", url):
            loads = len(self.seen("Page.loadEventFired"))
            self.call("Page.navigate", url=address)
            while len(self.seen("Page.loadEventFired")) == loads:
                self.receive()
        self.settle()

    def follow(self, **fields: str) -> None:
        """Follows a link within the page that is open."""
        self.run(f"location.hash = {json.dumps(urlencode(fields))}")
        self.settle()

    def complaints(self) -> list[Any]:
        return self.seen("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled")

    def texts(self, selector: str) -> list[str]:
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return list(self.run(f"{found}.map(each => each.textContent)"))

    def text(self, selector: str) -> str:
        return "\n".join(self.texts(selector))

    def box(self, selector: str, index: int = 0) -> dict[str, float]:
        found = f"document.querySelectorAll({json.dumps(selector)})[{index}]"
        self.run(f"{found}.scrollIntoView({{block: 'nearest'}})")
        return dict(self.run(f"{found}.getBoundingClientRect().toJSON()"))

    def mouse(
        self, kind: str, box: dict[str, float], across: float = 0.5, held: bool = True
    ) -> None:
        place = {"x": box["x"] + across * box["width"], "y": box["y"] + box["height"] / 2}
        button = {"button": "left", "clickCount": 1, "buttons": 1} if held else {}
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", **place, **button)

    def point(self, selector: str, index: int = 0) -> None:
        self.mouse("Moved", self.box(selector, index), held=False)

    def click(self, selector: str, index: int = 0) -> None:
        box = self.box(selector, index)
        self.mouse("Pressed", box)
        self.mouse("Released", box)
        self.settle()

    def press(self, key: str) -> None:
        event = {"key": key, "windowsVirtualKeyCode": KEY_CODES[key]}
        self.call("Input.dispatchKeyEvent", type="keyDown", text="\r" * (key == "Enter"), **event)
        self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def choose(self, selector: str, value: str) -> None:
        self.run(f"""{{ const menu = document.querySelector({json.dumps(selector)});
                        menu.value = {json.dumps(value)};
                        menu.dispatchEvent(new Event("change")); }}""")
        self.settle()

    def type_over(self, old: str, new: str, settle: bool = True) -> None:
        self.run(f"""{{ const code = editor.code, at = code.getValue().indexOf({json.dumps(old)});
          if (at < 0) throw new Error("it is not in the program");
          code.focus();
          code.setSelection(code.posFromIndex(at), code.posFromIndex(at + {len(old)})); }}""")
        before = self.run("editor.code.changeGeneration()")
        self.call("Input.insertText", text=new)
        if settle:
            self.until(f"editor.code.changeGeneration() != {before}")
            self.settle()

    def drop(self, path: Path) -> None:
        self.run("byId('notice').hidden = true; window.dropped = state")
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            self.call("Input.dispatchDragEvent", type=kind, x=200, y=100, data=data)
        self.until("state !== dropped || !byId('notice').hidden")
        self.settle()

    def photograph(self, path: Path) -> None:
        """The whole page on a phone, and the window elsewhere."""
        # The editor takes a moment to notice a new width.
        self.run("new Promise(resolve => setTimeout(resolve, 250))")
        size = self.run("({width: innerWidth, height: document.documentElement.scrollHeight})")
        beyond = size["height"] > self.run("innerHeight")
        clip = {"x": 0, "y": 0, "scale": 1, **size}
        picture = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=beyond)
        path.write_bytes(base64.b64decode(picture["data"]))


def link(**fields: str) -> str:
    return f"{(SITE / 'index.html').as_uri()}#{urlencode(fields)}"
