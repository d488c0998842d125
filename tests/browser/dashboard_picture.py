#!/usr/bin/env python3
"""Takes the dashboard's picture, in two steps that may run on different machines.

`record` and `save` need only Python's standard library; `render` needs Chromium and its driver.
"""

import argparse
import contextlib
import json
import random
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "web"))

from chromium import Chromium
from lab import Lab, eventually
from saved_answers import save_answers, serving
from small_png import small_png

KERNELS = {
    "vision": ["gemm", "stencil"],
    "genomics": ["gather", "chase"],
    "physics": ["triad", "fma"],
    "search": ["cached", "histogram"],
}
RULES = {
    "vision": {"weight": 2},
    "genomics": {"budget": {"slot_time": "10m", "per": "1d"}},
    "physics": {},
    "search": {"max_slots": 2},
}
SECONDS = 64  # a little more than the page shows


def write_jobs(lab: Lab, tenant: str, jobs: list[tuple[float, str, int]]) -> str:
    rows = "".join(f"{at:.3f},{tenant},{kernel},{groups}\n" for at, kernel, groups in jobs)
    (lab.folder / f"{tenant}.csv").write_text("arrival_s,tenant,kernel,groups\n" + rows)
    return f"{tenant}.csv"


def learn_group_times(lab: Lab, device: str) -> dict[str, float]:
    """In seconds. Jobs are sized by them, so that any device is about as busy."""

    def run_each_kernel() -> dict[str, float] | None:
        for tenant, kernels in KERNELS.items():
            jobs = [(0.0, kernel, 150) for kernel in kernels]
            lab.succeed("replay", write_jobs(lab, tenant, jobs), tenant=tenant)
        time.sleep(1)
        works = json.loads(lab.succeed("model", "--json"))
        known = {one["kernel"]: one["group_ms"] / 1e3 for one in works if one["device"] == device}
        return known if len(known) == sum(map(len, KERNELS.values())) else None

    return eventually(run_each_kernel, "the model to know every kernel")


def plan_jobs(
    kernels: list[str], group_s: dict[str, float], slots: float, rng: random.Random
) -> list[tuple[float, str, int]]:
    """They would keep `slots` busy if none slowed another. A burst at the end leaves a queue."""
    mean_slot_s = 5
    arrivals, at = [SECONDS - rng.uniform(2, 7) for _ in range(3)], rng.uniform(0, 3)
    while at < SECONDS:
        arrivals.append(at)
        at += rng.expovariate(slots / mean_slot_s)
    jobs = []
    for at in sorted(arrivals):
        kernel = rng.choice(kernels)
        jobs.append((at, kernel, round(rng.uniform(0.3, 1.7) * mean_slot_s / group_s[kernel])))
    return jobs


class InventedPower:
    """For a fake sensor: watts that follow the number of busy slots."""

    def __init__(self) -> None:
        self.busy = 0

    def watts(self) -> float:
        return 18 + 9 * self.busy

    @contextlib.contextmanager
    def following(self, lab: Lab) -> Iterator[None]:
        stopping = threading.Event()

        def follow() -> None:
            while not stopping.wait(0.2):
                cpu = json.loads(lab.succeed("devices", "--json"))[-1]
                self.busy = cpu["slots"] - cpu["free"]

        follower = threading.Thread(target=follow)
        follower.start()
        try:
            yield
        finally:
            stopping.set()
            follower.join()


def record(options: argparse.Namespace) -> Any:
    with contextlib.ExitStack() as stack:
        lab = stack.enter_context(contextlib.closing(Lab(options.cotenant)))
        # By default, tenants take turns more quickly than a minute's picture can show.
        lab.configure(RULES, cpu_slots=options.cpu_slots, gpus=True, share_slack="5s")
        invented = InventedPower()
        if options.fake_sensors:
            lab.add_sensors(invented.watts)
        cap = ["--power-cap", options.power_cap] if options.power_cap else []
        lab.start(["--http", "0", *cap], "sys" if options.fake_sensors else "/sys")
        if options.fake_sensors:
            stack.enter_context(invented.following(lab))
        time.sleep(3)  # to see idle power
        device = json.loads(lab.succeed("devices", "--json"))[0]
        group_s = learn_group_times(lab, device["name"])
        rng = random.Random(options.seed)
        share = options.load * device["slots"] / len(KERNELS)
        replays = []
        for tenant, kernels in KERNELS.items():
            file = write_jobs(lab, tenant, plan_jobs(kernels, group_s, share, rng))
            replay = subprocess.Popen(
                [lab.program, "replay", file],
                cwd=lab.folder,
                env=lab.environment(tenant),
                stdout=subprocess.DEVNULL,
            )
            stack.callback(replay.wait)
            stack.callback(replay.kill)
            replays.append(replay)
        time.sleep(SECONDS)
        assert not any(replay.poll() for replay in replays), "a replay failed"
        return save_answers(lab.address, lab.token)


def save(options: argparse.Namespace) -> Any:
    link = json.loads(subprocess.check_output([options.cotenant, "dashboard", "--json"]))
    return save_answers(link["url"].split("/#")[0], link["token"])


def render(options: argparse.Namespace) -> None:
    answers = json.loads(options.answers.read_text())
    with serving(options.cotenant, answers) as address, contextlib.closing(Chromium()) as browser:
        browser.look_like(options.width, options.theme)
        browser.visit(f"{address}/#token=any")
        browser.await_text("#state", "Live")
        eventually(lambda: "Loading" not in browser.text("main"), "every card")
        options.picture.write_bytes(small_png(*browser.decode(browser.screenshot())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(dest="step", required=True)

    def add_step(name: str, summary: str) -> argparse.ArgumentParser:
        step = steps.add_parser(name, help=summary, description=summary)
        step.add_argument("cotenant", help="the program")
        step.add_argument("answers", type=Path, help="a JSON file")
        return step

    step = add_step(
        "record", "run four tenants on a new daemon's best device, and save its answers"
    )
    step.add_argument("--cpu-slots", type=int, default=2)
    step.add_argument("--load", type=float, default=0.5, help="as a part of the slots")
    step.add_argument("--power-cap", help="in watts")
    step.add_argument("--fake-sensors", action="store_true", help="invent power and temperature")
    step.add_argument("--seed", type=int, default=1)
    add_step("save", "save the answers of the daemon that is running")
    step = add_step("render", "take a picture of the page with saved answers")
    step.add_argument("picture", type=Path, help="a PNG file")
    step.add_argument("--width", type=int, default=1440)
    step.add_argument("--theme", choices=["light", "dark"], default="light")

    options = parser.parse_args()
    if options.step == "render":
        render(options)
    else:
        answers = record(options) if options.step == "record" else save(options)
        options.answers.write_text(json.dumps(answers))


if __name__ == "__main__":
    main()
