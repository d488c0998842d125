#!/usr/bin/env python3
"""report_test.py COTENANT: what a real browser makes of `cotenant sim --report`."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

SKIPPED = 77
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
KERNELS = ["<script>alert(1)</script>", "'><img src=x onerror=alert(1)>", "a&amp;b"]
PLATFORM = "</title></h1><script>x</script>"
JOBS = 30


def simulate(program: str, folder: Path) -> Any:
    """Writes report.html into the folder, and returns the same results as JSON."""
    kernels = {name: {"compute_ms": i + 1, "watts": 3 - i} for i, name in enumerate(KERNELS)}
    platform = {"name": PLATFORM, "slots": 4, "idle_watts": 1, "kernels": kernels}
    (folder / "platform.yaml").write_text(json.dumps(platform))
    jobs = "".join(f"{i / 500},t,{KERNELS[i % 3]},{8 + i}\n" for i in range(JOBS))
    options = (
        "sim --platform platform.yaml --jobs - --policy fcfs-random,serial,one-slot --seeds 3 "
        "--sweep slots=2,4 --reconfig-ms 2 --json --report report.html"
    )
    answer = subprocess.check_output(
        [program, *options.split()],
        input="arrival_s,tenant,kernel,groups\n" + jobs,
        text=True,
        cwd=folder,
    )
    return json.loads(answer)


def inspect(browser: str, folder: Path) -> Any:
    page = Path(shutil.copy(Path(__file__).with_name("inspect.html"), folder))
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        f"--user-data-dir={folder / 'profile'}",
    ]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # it does not start as root otherwise
    ran = subprocess.run(
        [browser, *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=200
    )
    findings = re.search(r'<pre id="findings">(.+?)</pre>', ran.stdout)
    if not findings:
        raise RuntimeError(f"the browser did not inspect the page:\n{ran.stderr}")
    return json.loads(html.unescape(findings[1]))


class Report(unittest.TestCase):
    study: Any
    page: Any

    @classmethod
    def setUpClass(cls) -> None:
        assert BROWSER
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            cls.study = simulate(os.path.abspath(sys.argv[1]), Path(folder))
            cls.page = inspect(BROWSER, Path(folder))

    def test_asks_for_nothing(self) -> None:
        self.assertEqual(self.page["requests"], [])
        self.assertEqual(self.page["links"], ["data:,"])

    def test_names_stay_text(self) -> None:
        self.assertEqual(self.page["foreign"], [])
        self.assertEqual(self.page["heading"], f"Simulation of {PLATFORM}")
        self.assertCountEqual(self.page["kernels"], [*KERNELS, "moving or loading"])

    def test_draws_what_the_json_says(self) -> None:
        rows = self.study["results"]
        self.assertEqual(
            self.page["sections"], ["setting", "results", "trade-off", "sweeps", "waits", "gantt"]
        )
        for name in ("rows", "waitCurves", "loads"):
            self.assertEqual(self.page[name], len(rows), name)
        self.assertEqual(self.page["points"], 2 * len(rows))
        self.assertEqual(
            self.page["onFront"],
            sum(row["pareto_makespan_energy"] + row["pareto_response_energy"] for row in rows),
        )
        self.assertEqual(self.page["bounds"], 3)
        self.assertEqual(self.page["sweepCurves"], 3 * 3)
        self.assertEqual(
            self.page["leases"],
            sum(run["grants"] for run in self.study["runs"] if run["seed"] == 1),
        )

    def test_is_legible(self) -> None:
        self.assertEqual(self.page["unreadable"], [])
        self.assertEqual(self.page["tooWide"], [False, False])


if __name__ == "__main__":
    if not BROWSER:
        print("skipped: neither chromium nor google-chrome is on PATH")
        sys.exit(SKIPPED)
    unittest.main(argv=sys.argv[:1])
