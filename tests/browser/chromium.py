"""Drives a headless Chromium through chromedriver, with plain WebDriver calls."""

import base64
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from lab import PATIENCE_S, eventually

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
DRIVER = shutil.which("chromedriver")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--disable-lcd-text",
    "--hide-scrollbars",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
DECODE = """async (text) => {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const image = await createImageBitmap(new Blob([bytes]));
  const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
  pen.drawImage(image, 0, 0);
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([pen.getImageData(0, 0, image.width, image.height).data]));
  await new Promise((done) => (reader.onload = done));
  return [image.width, reader.result.split(",")[1]];
}"""


class Chromium:
    def __init__(self) -> None:
        assert DRIVER and BROWSER, "chromium and chromedriver must be on PATH; run scripts/setup"
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        log = Path(self._folder.name) / "log"
        with log.open("w") as file:
            self._driver = subprocess.Popen(
                [DRIVER, "--port=0"], stdout=file, stderr=file, start_new_session=True
            )
        flags = [*FLAGS, f"--user-data-dir={self._folder.name}/profile"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # it does not start as root otherwise
        wanted = {
            "goog:chromeOptions": {"binary": BROWSER, "args": flags},
            "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
        }
        try:
            started = r"successfully on port (\d+)"
            self._port = int(eventually(lambda: re.search(started, log.read_text()), DRIVER)[1])
            self._session = "/session"
            self._session += "/" + self._call("", capabilities={"alwaysMatch": wanted})["sessionId"]
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        os.killpg(self._driver.pid, signal.SIGKILL)
        self._driver.wait()
        self._folder.cleanup()

    def _call(self, path: str, **body: Any) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=2 * PATIENCE_S)
        try:
            connection.request("POST", self._session + path, json.dumps(body))
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        assert response.status == 200, value
        return value

    def _devtools(self, command: str, **parameters: Any) -> Any:
        return self._call("/goog/cdp/execute", cmd=command, params=parameters)

    def look_like(self, width: int, theme: str, height: int = 900) -> None:
        self._devtools(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        scheme = {"name": "prefers-color-scheme", "value": theme}
        self._devtools("Emulation.setEmulatedMedia", features=[scheme])

    def visit(self, url: str) -> None:
        self._call("/url", url=url)

    def evaluate(self, expression: str) -> Any:
        return self._call("/execute/sync", script=f"return {expression}", args=[])

    def text(self, selector: str) -> str:
        """What can be seen of it."""
        found = f"document.querySelector({json.dumps(selector)})"
        return str(self.evaluate(f"{found}?.checkVisibility() ? {found}.innerText : ''"))

    def await_text(self, selector: str, words: str) -> None:
        try:
            eventually(lambda: words in self.text(selector))
        except AssertionError:
            raise AssertionError(f"{selector} lacks {words!r}: {self.text(selector)!r}") from None

    def _find(self, selector: str) -> dict[str, str]:
        return dict(self._call("/element", using="css selector", value=selector))

    def click(self, selector: str) -> None:
        (name,) = self._find(selector).values()
        self._call(f"/element/{name}/click")

    def type(self, selector: str, text: str) -> None:
        (name,) = self._find(selector).values()
        self._call(f"/element/{name}/value", text=text)

    def point_at(self, selector: str, x: int = 0, y: int = 0) -> None:
        """From its centre."""
        self.evaluate(f"document.querySelector({json.dumps(selector)}).scrollIntoView()")
        move = {"type": "pointerMove", "origin": self._find(selector), "x": x, "y": y}
        self._call("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": [move]}])

    def complaints(self) -> list[str]:
        """What the console has shown since the last call."""
        return [entry["message"] for entry in self._call("/se/log", type="browser")]

    def requests(self) -> list[str]:
        """The URLs that pages have asked for since the last call, but for the browser's own."""
        log = self._call("/se/log", type="performance")
        events = [json.loads(entry["message"])["message"] for entry in log]
        sent = [
            event["params"] for event in events if event["method"] == "Network.requestWillBeSent"
        ]
        return [one["request"]["url"] for one in sent if one["documentURL"].startswith("http")]

    def screenshot(self) -> bytes:
        """Of the whole page, as a PNG."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 200)))")
        size = self._devtools("Page.getLayoutMetrics")["cssContentSize"]
        shot = self._devtools(
            "Page.captureScreenshot", clip=size | {"scale": 1}, captureBeyondViewport=True
        )
        return base64.b64decode(shot["data"])

    def decode(self, picture: bytes) -> tuple[int, bytes]:
        """Its width, and its pixels as RGBA."""
        width, pixels = self.evaluate(f"({DECODE})('{base64.b64encode(picture).decode()}')")
        return width, base64.b64decode(pixels)
