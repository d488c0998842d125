#!/usr/bin/env python3
"""prometheus_test.py COTENANT: what Prometheus and its linter make of /metrics."""

import json
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from urllib.parse import urlencode

from lab import SKIPPED, Lab, eventually, fetch

ROOT = Path(__file__).parents[2]
SENSOR = 'a "quoted" \\ label'
WATTS = 50


class Prometheus(unittest.TestCase):
    lab: Lab

    @classmethod
    def setUpClass(cls) -> None:
        cls.lab = lab = Lab(sys.argv[1])
        cls.addClassCleanup(lab.close)
        budget = {"slot_time": "1h", "energy": "1kWh"}
        lab.configure({"vision": {"budget": budget}})
        lab.add_sensors(lambda: WATTS, SENSOR)
        lab.start(["--http", "0", "--power-cap", "500"])
        lab.succeed("run", "sleep", "1", tenant="vision")
        for series in ("temperature_celsius{", "power_watts{", '{state="done"} 1'):
            lab.answer("/metrics", holding=series)

    def test_promtool_finds_no_fault(self) -> None:
        for token in ("", self.lab.token):
            text = self.lab.answer("/metrics", token)
            ran = subprocess.run(
                ["promtool", "check", "metrics"], input=text, capture_output=True, text=True
            )
            self.assertEqual((ran.returncode, ran.stdout + ran.stderr), (0, ""))

    def test_every_series_is_documented_and_energy_says_how_it_is_known(self) -> None:
        text = self.lab.answer("/metrics", self.lab.token)
        page = (ROOT / "docs/dashboard.md").read_text()
        for name, words in re.findall(r"^# HELP cotenant_(\S+) (.*)", text, re.MULTILINE):
            self.assertIn(f"`{name}`", page)
            if "joules" in name and name != "tenant_budget_joules":
                self.assertRegex(words.lower(), "measured|estimated")

    def test_scrapes_with_the_token_and_answers_queries(self) -> None:
        server = self.start_prometheus()
        self.assertGreaterEqual(
            self.value(server, 'cotenant_tenant_slot_seconds_total{tenant="vision"}'), 1
        )
        self.assertEqual(self.value(server, "sum(cotenant_slots)"), 2)
        self.assertEqual(self.value(server, "cotenant_job_run_seconds_count"), 1)
        self.assertGreater(self.value(server, "cotenant_energy_joules_total > 0"), 0)
        parts = "sum by (meter) (cotenant_energy_part_joules_total)"
        self.assertAlmostEqual(
            self.value(server, f"{parts} / on (meter) cotenant_energy_joules_total"), 1, 3
        )
        sensor = json.dumps(f"coretemp/{SENSOR}")
        self.assertGreater(
            self.value(server, f"cotenant_temperature_celsius{{sensor={sensor}}}"), 30
        )

    def start_prometheus(self) -> str:
        """With the configuration that is shipped. Returns its address."""
        folder = self.lab.folder
        configuration = (ROOT / "deploy/prometheus.yml").read_text()
        for old, new in (
            ("/etc/cotenant.token", str(folder / "state/http.token")),
            ("127.0.0.1:9400", f"127.0.0.1:{self.lab.port}"),
            ("15s", "2s"),
        ):
            self.assertIn(old, configuration)
            configuration = configuration.replace(old, new)
        (folder / "prometheus.yml").write_text(configuration)
        log = folder / "prometheus.log"
        with log.open("w") as file:
            options = "--config.file=prometheus.yml --web.listen-address=127.0.0.1:0"
            process = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", "prometheus", *options.split()],
                cwd=folder,
                stderr=file,
            )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        listening = r'"Listening on".* address=(127\.0\.0\.1:\d+)'
        return eventually(lambda: re.search(listening, log.read_text()), "Prometheus")[1]

    def value(self, prometheus: str, query: str) -> float:
        def ask() -> str | None:
            reply = fetch(prometheus, "/api/v1/query?" + urlencode({"query": query}))
            results = json.loads(reply.text)["data"]["result"] if reply.status == 200 else []
            return results[0]["value"][1] if results else None

        return float(eventually(ask, query))


if __name__ == "__main__":
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        print("skipped: prometheus or promtool is not on PATH")
        sys.exit(SKIPPED)
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
