#!/usr/bin/env python3
"""How the simulated shell's one DMA slows neighbours: as timed, and as `cotenant model` has it.

Usage: interference.py COTENANT [ROUNDS]

The simulation is paced, so that a job's time follows its cycles and not the simulator's effort.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

PACE = "200k"
NEIGHBOURS = 3
GROUP_BYTES = 4096
# The output's name, and how many groups take about two seconds alone.
KERNELS = {"vadd": ("sum", 90), "matmul": ("product", 12)}

Pair = tuple[str, str]


class Lab:
    def __init__(self, program: str, folder: Path) -> None:
        self.program = program
        self.folder = folder
        self.environment = {**os.environ, "COTENANT_SOCKET": str(folder / "socket")}

    def start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [self.program, *arguments],
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(self, *arguments: str) -> bytes:
        process = self.start(*arguments)
        output, errors = process.communicate()
        if process.returncode != 0:
            sys.exit(errors.decode())
        return output

    def ask(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--json"))

    def call(self, kernel: str, times_longer: int = 1) -> list[str]:
        output, groups = KERNELS[kernel]
        data = self.folder / f"{kernel}-{times_longer}"
        if not data.exists():
            data.write_bytes(os.urandom(GROUP_BYTES * groups * times_longer))
        files = ["--in", f"a={data}", "--in", f"b={data}", "--out", f"{output}=/dev/null"]
        return ["call", kernel, "--on", "fpga", *files]

    def await_running(self, jobs: int) -> None:
        while [job["state"] for job in self.ask("ps")] != ["running"] * jobs:
            time.sleep(0.05)

    def busy_s(self, kernel: str, neighbour: str | None) -> float:
        others = [self.start(*self.call(neighbour, 20)) for _ in range(NEIGHBOURS) if neighbour]
        self.await_running(len(others))
        busy = float(self.ask(*self.call(kernel))["busy_s"])
        for other in others:
            other.terminate()
            other.communicate()
        self.await_running(0)
        return busy


def measure(lab: Lab) -> tuple[dict[Pair, float], dict[Pair, float]]:
    options = ["--no-gpu", "--fpga", f"sim:pace={PACE}", "--policy", "one-slot"]
    lab.run("up", "--state", str(lab.folder / "state"), *options)
    try:
        alone = {kernel: lab.busy_s(kernel, None) for kernel in KERNELS}
        timed = {(k, other): lab.busy_s(k, other) / alone[k] for k in KERNELS for other in KERNELS}
        pairs = lab.ask("model", "pairs", "--device", "fpga0")
        return timed, {(pair["name"], pair["beside"]): pair["slowdown"] for pair in pairs}
    finally:
        lab.run("down")


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f}-{max(values):.2f})"


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    rounds = []
    for _ in range(int(sys.argv[2]) if len(sys.argv) == 3 else 3):
        with tempfile.TemporaryDirectory() as folder:
            rounds.append(measure(Lab(sys.argv[1], Path(folder))))
    print(f"Slowdown beside {NEIGHBOURS} slots, on a simulated FPGA at {PACE} cycles a second")
    print(f"{'KERNEL':8}{'BESIDE':8}{'TIMED':20}MODEL")
    for pair in rounds[0][0]:
        timed, modelled = ([one[side][pair] for one in rounds] for side in (0, 1))
        print(f"{pair[0]:8}{pair[1]:8}{spread(timed):20}{spread(modelled)}")


if __name__ == "__main__":
    main()
