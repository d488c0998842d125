#!/usr/bin/env python3
"""dashboard_test.py COTENANT [TEST...]: the dashboard of a real daemon, in a real browser."""

import os
import signal
import sys
import unittest
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "web"))

from chromium import BROWSER, DRIVER, Chromium
from lab import SKIPPED, Lab, eventually
from saved_answers import save_answers, serving

TENANT = "secret-tenant"
JOB = "<img src=x onerror=alert(1)>"
SENSOR = "<img src=y>&amp;"
ENTER = "\ue007"

# The columns of the slots' canvas in which a tenant's or a kernel's first colour shows.
COLOURED_COLUMNS = """(() => {
  const canvas = document.querySelector("#slots canvas");
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
  const columns = new Set();
  for (let i = 0; i < data.length; i += 4) {
    const isIt = data[i] === 0 && data[i + 1] === 0x72 && data[i + 2] === 0xb2;
    if (isIt) columns.add((i / 4) % canvas.width);
  }
  return columns.size;
})()"""

# Text that sticks out of its card, or is too faint against what lies behind it.
ILLEGIBLE = """(() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const luminance = (colour) => {
    const [r, g, b] = channels(colour).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return channels(colour)[3] === 0 ? behind(node.parentElement) : colour;
  };
  return [...document.querySelectorAll("body *")]
    .filter((node) => node.checkVisibility())
    .filter((node) => [...node.childNodes].some((child) => child.data?.trim()))
    .filter((node) => {
      const contrast = luminance(getComputedStyle(node).color) / luminance(behind(node));
      const frame = (node.closest("section, .tile") || document.body).getBoundingClientRect();
      const box = node.getBoundingClientRect();
      const sticksOut = box.left < frame.left || box.right > frame.right;
      return sticksOut || Math.max(contrast, 1 / contrast) < 4.5;
    })
    .map((node) => node.outerHTML);
})()"""


def with_hostile_names(value: Any, key: str = "") -> Any:
    """The daemon limits some names to letters. The page must not count on that."""
    if isinstance(value, dict):
        return {inner: with_hostile_names(each, inner) for inner, each in value.items()}
    if isinstance(value, list):
        return [with_hostile_names(each, key) for each in value]
    if isinstance(value, str) and key not in ("quantity", "state"):
        return JOB + value + 60 * "W"
    return value


class Dashboard(unittest.TestCase):
    browser: Chromium

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Chromium()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self) -> None:
        self.lab = Lab(sys.argv[1])
        self.addCleanup(self.lab.close)
        self.addCleanup(self.browser.visit, "about:blank")
        self.lab.configure({TENANT: {"budget": {"slot_time": "1h"}}})
        self.browser.look_like(1440, "light")
        self.browser.complaints()
        self.browser.requests()

    def start_busy_daemon(self) -> str:
        """With a sensor, learned kernels and a queue. Returns the id of the job that runs."""
        lab = self.lab
        lab.add_sensors(lambda: 50, SENSOR)
        lab.start(["--http", "0", "--power-cap", "500"])
        for kernel in ("fma", "spin"):
            (lab.folder / "jobs.csv").write_text(
                f"arrival_s,tenant,kernel,groups\n0,t,{kernel},40\n"
            )
            lab.succeed("replay", "jobs.csv", tenant=TENANT)
        # A command without a name goes by its program's.
        (lab.folder / JOB).write_text("#!/bin/sh\nexec sleep 1000\n")
        (lab.folder / JOB).chmod(0o755)
        running = lab.succeed("submit", "--slots", "2", f"./{JOB}", tenant=TENANT)
        lab.succeed("submit", "--after", running, "echo", "</td><script>", tenant=TENANT)
        return running

    def coloured_columns(self) -> int:
        return int(self.browser.evaluate(COLOURED_COLUMNS))

    def assert_nothing_strayed(self, address: str, expected_status: str = "no status") -> None:
        requests = self.browser.requests()
        self.assertIn(f"{address}/api/status", requests)
        self.assertEqual([url for url in requests if not url.startswith(f"{address}/")], [])
        self.assertEqual([url for url in requests if self.lab.token in url.split("#")[0]], [])
        self.assertEqual(
            [line for line in self.browser.complaints() if expected_status not in line], []
        )
        self.assertEqual(
            self.browser.evaluate("document.querySelectorAll('img, script').length"), 3
        )

    def test_an_idle_daemon_says_what_it_lacks(self) -> None:
        self.lab.start()
        self.browser.visit(self.lab.url)
        self.browser.await_text("#power", "no power sensor")
        self.browser.await_text("#temperature", "no temperature sensor")
        self.browser.await_text("#interference", "Nothing has been learned")
        self.browser.await_text("#error", "Nothing has been learned")
        self.browser.await_text("#queue", "No job")
        self.browser.await_text("#tenants", "Energy is unavailable")
        self.assertNotRegex(self.browser.text("body"), r"NaN|undefined|null|\b0\s[WJ]")
        self.assertEqual(self.coloured_columns(), 0)
        self.assert_nothing_strayed(self.lab.address, "503")

    def test_shows_a_busy_daemon_and_follows_it(self) -> None:
        browser, running = self.browser, self.start_busy_daemon()
        browser.visit(self.lab.url)
        for selector, words in (
            ("#queue", JOB),
            ("#queue", f"it comes after job {running}"),
            ("#tenants", "of 1\u00a0h"),
            ("#tenants td.number:last-child", "≈"),
            ("#slots .legend", TENANT),
            ("#power .legend", "500\u00a0W"),
            ("#temperature .legend", SENSOR),
            ("#interference tbody", "spin"),
        ):
            browser.await_text(selector, words)
        self.assertEqual(browser.evaluate("location.hash"), "")
        # The two kernels have run one after the other.
        self.assertGreaterEqual(
            browser.evaluate("document.querySelectorAll('td.predicted').length"), 2
        )
        least = min(self.coloured_columns(), 400)
        eventually(lambda: self.coloured_columns() > least, "the slots to move")

        def tip_of_latest_bins() -> str:
            browser.point_at("#slots canvas", 400, 10)
            return browser.text("#tip")

        browser.click("#window label:first-child")
        browser.click("#colour-by label:last-child")
        browser.await_text("#slots .legend", JOB)
        eventually(lambda: JOB in tip_of_latest_bins(), "a tip")

        self.lab.succeed("cancel", running)
        browser.await_text("#queue", "No job")
        browser.await_text("#tiles", "cancelled")
        self.assertNotRegex(browser.text("body"), "NaN|undefined|null")
        self.assert_nothing_strayed(self.lab.address, "503")

    def test_shows_no_name_without_the_token(self) -> None:
        browser = self.browser

        def assert_locked() -> None:
            browser.await_text("#slots .legend", "busy")
            browser.await_text("#tiles", "2 of 2")
            browser.await_text("#unlock", "cotenant dashboard")
            page = browser.evaluate("document.documentElement.outerHTML")
            self.assertNotRegex(page, "secret|onerror|fma|spin|sleep")

        self.start_busy_daemon()
        browser.visit(self.lab.address)
        assert_locked()
        for wrong in ("wrong", "fälsch✓"):
            browser.type("#token", wrong + ENTER)
            browser.await_text("#refused", "wrong")
            assert_locked()
        browser.type("#token", self.lab.token + ENTER)
        browser.await_text("#tenants", TENANT)
        browser.visit(self.lab.address)
        browser.await_text("#interference", "fma")
        browser.await_text("#slots .legend", TENANT)
        browser.click("#forget")
        assert_locked()
        self.assert_nothing_strayed(self.lab.address, "status of")

    def test_says_when_the_daemon_is_away_and_recovers(self) -> None:
        lab, browser = self.lab, self.browser
        lab.start()
        browser.visit(lab.url)
        browser.await_text("#state", "Live")
        os.kill(lab.pid, signal.SIGSTOP)
        browser.await_text("#trouble", "did not answer")
        os.kill(lab.pid, signal.SIGCONT)
        browser.await_text("#state", "Live")
        lab.stop()
        browser.await_text("#trouble", "HTTP server does not answer")
        lab.start(["--http", str(lab.port)])
        lab.succeed("submit", "--name", "afterwards", "sleep", "1000")
        browser.await_text("#queue", "afterwards")
        eventually(lambda: not browser.text("#trouble"))
        self.assert_nothing_strayed(lab.address, "Failed to load resource")

    def test_every_name_stays_text_and_in_its_place(self) -> None:
        browser = self.browser
        self.start_busy_daemon()
        for path, words in (
            ("model", "spin"),
            ("timeline/60", '"power"'),
            ("timeline/60", TENANT),
            ("status", "script"),
        ):
            self.lab.answer(f"/api/{path}", self.lab.token, holding=words)
        answers = with_hostile_names(save_answers(self.lab.address, self.lab.token))
        with serving(sys.argv[1], answers) as address:
            for width, theme in ((1440, "light"), (390, "light"), (1440, "dark"), (390, "dark")):
                with self.subTest(width=width, theme=theme):
                    browser.look_like(width, theme)
                    browser.visit("about:blank")
                    browser.visit(f"{address}/#token=any")
                    for card in ("slots", "power", "queue", "interference", "tenants", "tiles"):
                        browser.await_text(f"#{card}", JOB)
                    browser.point_at("#power .chart")
                    self.assertEqual(browser.evaluate(ILLEGIBLE), [])
                    self.assertEqual(
                        browser.evaluate("document.documentElement.scrollWidth"), width
                    )
                    self.assert_nothing_strayed(address)
            browser.visit("about:blank")


if __name__ == "__main__":
    if not (BROWSER and DRIVER):
        print("skipped: chromium or chromedriver is not on PATH")
        sys.exit(SKIPPED)
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
