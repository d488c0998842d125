#!/usr/bin/env python3
"""Writes a SYNTHETIC stream of observations as CSV. No number in it was measured.

kinds:
  fpga     replicas that share one DMA engine; kernels come and go in phases
  growing  the same board, with a pool of 4 kernels, then 8, then 11
  changed  the same board; halfway, syn_00 becomes slower and presses harder on the others
  sizes    the same board; each job has its own group_size
  wide     the same board with 200 kernels
  gpu      kernels that saturate shared resources; a row for every kernel of a mix
"""

from __future__ import annotations

import argparse
import math
import signal
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple, TextIO

DEFAULT_ROWS = {
    "fpga": 40_000,
    "growing": 60_000,
    "changed": 40_000,
    "sizes": 20_000,
    "wide": 40_000,
    "gpu": 2_500,
}
MOST_KERNELS = 1000

Mix = dict[int, int]  # slots by kernel


class Row(NamedTuple):
    mix_number: int
    kernel: int
    mix: Mix
    extras: str  # the cells between the counts and the time
    group_ms: float
    noiseless_ms: float


def log_uniform(rng: Random, low: float, high: float) -> float:
    return low * math.pow(high / low, rng.random())


class Wander:
    """Noise around zero that forgets its past over about `memory` steps."""

    def __init__(self, rng: Random, deviation: float, memory: float) -> None:
        self.rng = rng
        self.keep = math.exp(-1 / memory)
        self.kick = deviation * math.sqrt(1 - self.keep**2)
        self.value = rng.gauss(0, deviation)

    def step(self) -> float:
        self.value = self.keep * self.value + self.rng.gauss(0, self.kick)
        return self.value


@dataclass(frozen=True)
class Board:
    slots: int
    transfer_scale: float
    host_effect: float  # how much longer transfers take when no processor is idle
    jitter: float  # of log time
    stall_chance: float
    rail_noise: float


BOARDS = {
    "calm": Board(8, 1.0, 0.3, 0.035, 0.04, 0.012),
    "noisy": Board(4, 1.8, 0.6, 0.085, 0.12, 0.02),
}


@dataclass(frozen=True)
class Accelerator:
    compute_ms: float
    transfer_ms: float  # for one replica's group
    watts: float  # of one replica while it computes
    jitter: float  # relative to the board's
    clashes: Sequence[float]  # how badly its transfers interleave with each kernel's


def draw_accelerators(rng: Random, count: int, board: Board) -> list[Accelerator]:
    # Evenly spread, so that every seed has short and long kernels. The first is of middle length.
    ranks = list(range(count))
    rng.shuffle(ranks)
    ranks.sort(key=lambda rank: rank != count // 2)
    accelerators = []
    for rank in ranks:
        compute_ms = 0.1 * math.pow(25, (rank + rng.random()) / count)
        accelerators.append(
            Accelerator(
                compute_ms=compute_ms,
                transfer_ms=board.transfer_scale * compute_ms**0.6 * log_uniform(rng, 0.07, 0.2),
                watts=log_uniform(rng, 0.001, 0.012),
                jitter=log_uniform(rng, 0.5, 2),
                clashes=[rng.lognormvariate(0, 0.3) for _ in range(count)],
            )
        )
    return accelerators


def dma_times(accelerators: Sequence[Accelerator], mix: Mix) -> dict[int, float]:
    """Each kernel's time in transfers and in waiting for the engine, which serves one at a time."""
    burst = {k: slots * accelerators[k].transfer_ms for k, slots in mix.items()}
    times = dict(burst)
    # Waiting thins out a kernel's own requests, so the waits depend on each other.
    for _ in range(3):
        duty = {k: burst[k] / (accelerators[k].compute_ms + times[k]) for k in mix}
        for k in mix:
            others = [j for j in mix if j != k]
            wait = sum(math.sqrt(duty[j]) * burst[j] * accelerators[k].clashes[j] for j in others)
            times[k] = burst[k] + wait / (1 - 0.5 * min(1.0, sum(duty[j] for j in others)))
    return times


@dataclass
class Job:
    kernel: int
    replicas: int
    work_ms: float  # that is left, on one slot alone
    size: int


class FpgaStream:
    """Jobs start in order of arrival, and a monitor times one kernel at fixed intervals."""

    SAMPLE_MS = 10.0
    USUAL_SIZE = 4096
    LAUNCH_MS = 0.08  # the part of a group's time that no size changes

    def __init__(self, kind: str, rows: int, kernels: int, board: Board, rng: Random) -> None:
        self.kind = kind
        self.rows = rows
        self.board = board
        self.rng = rng
        self.accelerators = draw_accelerators(rng, kernels, board)
        self.phase_pool: list[int] = []
        self.phase_end = 0
        self.running: list[Job] = []
        self.waiting: Job | None = None
        self.background = Wander(rng, 1, 150)
        self.rail_drifts = [Wander(rng, 0.012, 3000) for _ in range(2)]

    def extra_columns(self) -> list[str]:
        sizes = ["group_size"] if self.kind == "sizes" else []
        return [*sizes, "x_user", "x_kernel", "x_idle", "watts_processor", "watts_fabric"]

    def pool(self, row: int) -> Sequence[int]:
        kernels = len(self.accelerators)
        if self.kind == "growing":
            return range(math.ceil(kernels * (4, 8, 11)[3 * row // self.rows] / 11))
        if self.kind in ("changed", "sizes"):
            return range(kernels)
        if row >= self.phase_end:
            count = math.ceil(kernels * self.rng.uniform(0.3, 0.8))
            self.phase_pool = self.rng.sample(range(kernels), count)
            self.phase_end = row + self.rng.randint(1500, 6000)
        return self.phase_pool

    def draw_size(self, kernel: int) -> int:
        if self.kind != "sizes":
            return self.USUAL_SIZE
        if kernel % 2 == 0:
            return self.rng.choice((256, 1024, 4096, 16384))
        return round(log_uniform(self.rng, 256, 16384))

    def draw_job(self, row: int) -> Job:
        kernel = self.rng.choice(self.pool(row))
        replicas = 1 << self.rng.randrange(self.board.slots.bit_length())
        work_ms = self.rng.uniform(20, 320) * math.sqrt(self.accelerators[kernel].compute_ms)
        return Job(kernel, replicas, work_ms, self.draw_size(kernel))

    def start_jobs(self, row: int) -> Mix:
        while True:
            job = self.waiting or self.draw_job(row)
            if job.replicas + sum(other.replicas for other in self.running) > self.board.slots:
                self.waiting = job
                break
            self.waiting = None
            # The format has one size for each kernel of a mix.
            job.size = next((o.size for o in self.running if o.kernel == job.kernel), job.size)
            self.running.append(job)
        mix: Mix = {}
        for job in self.running:
            mix[job.kernel] = mix.get(job.kernel, 0) + job.replicas
        return mix

    def processor_shares(self, dma_duty: float) -> tuple[float, float]:
        others = 0.5 / (1 + math.exp(1 - 1.5 * self.background.step()))
        user = 0.05 + 0.025 * len(self.running) + others + self.rng.gauss(0, 0.02)
        kernel = 0.04 + 0.15 * dma_duty + self.rng.gauss(0, 0.015)
        return min(max(user, 0.0), 0.75), min(max(kernel, 0.0), 0.25)

    def measure_ms(self, kernel: int, noiseless_ms: float) -> float:
        jitter = self.board.jitter * self.accelerators[kernel].jitter
        group_ms = noiseless_ms * math.exp(self.rng.gauss(0, jitter))
        # A stall is as long whatever it interrupts, so it hurts short kernels most.
        if self.rng.random() < self.board.stall_chance * math.sqrt(len(self.running)):
            group_ms += 0.6 * (self.rng.paretovariate(2) - 1)
        return group_ms

    def measure_rails(self, busy: float, fabric_watts: float) -> str:
        slots = sum(job.replicas for job in self.running)
        rails = (1.3 + 0.16 * busy - 0.003 * slots, 0.235 + fabric_watts)
        return ",".join(
            f"{watts * (1 + drift.step() + self.rng.gauss(0, self.board.rail_noise)):.4f}"
            for watts, drift in zip(rails, self.rail_drifts, strict=True)
        )

    def change_first_kernel(self) -> None:
        old = self.accelerators[0]
        self.accelerators[0] = replace(
            old, compute_ms=2 * old.compute_ms, transfer_ms=4 * old.transfer_ms
        )

    def __iter__(self) -> Iterator[Row]:
        stale = True
        for row in range(self.rows):
            if self.kind == "changed" and row == self.rows // 2:
                self.change_first_kernel()
                stale = True
            if stale:
                mix = self.start_jobs(row)
                dma_ms = dma_times(self.accelerators, mix)
                dma_duty = fabric_watts = 0.0
                speed = {}
                for k, slots in mix.items():
                    accelerator = self.accelerators[k]
                    total_ms = accelerator.compute_ms + dma_ms[k]
                    speed[k] = accelerator.compute_ms / total_ms
                    dma_duty += slots * accelerator.transfer_ms / total_ms
                    fabric_watts += slots * accelerator.watts * speed[k]

            timed = self.rng.choice(self.running)
            user, kernel = self.processor_shares(dma_duty)
            noiseless_ms = self.accelerators[timed.kernel].compute_ms
            noiseless_ms += dma_ms[timed.kernel] * (1 + self.board.host_effect * (user + kernel))
            extras = f"{100 * user:.1f},{100 * kernel:.1f},{100 * abs(1 - user - kernel):.1f},"
            extras += self.measure_rails(user + kernel, fabric_watts)
            if self.kind == "sizes":
                noiseless_ms = self.LAUNCH_MS + noiseless_ms * timed.size / self.USUAL_SIZE
                extras = f"{timed.size},{extras}"
            group_ms = self.measure_ms(timed.kernel, noiseless_ms)
            yield Row(row, timed.kernel, mix, extras, group_ms, noiseless_ms)

            for job in self.running:
                job.work_ms -= self.SAMPLE_MS * job.replicas * speed[job.kernel]
            stale = any(job.work_ms <= 0 for job in self.running)
            if stale:
                self.running = [job for job in self.running if job.work_ms > 0]


@dataclass(frozen=True)
class GpuKernel:
    alone_ms: float
    shares: Sequence[float]  # of its time, on each shared resource; the rest is arithmetic
    demands: Sequence[float]  # of one slot, as a share of each resource's capacity
    watts: float


class GpuStream:
    """Each kernel alone on 1, 2, 4 and 8 slots, then random mixes."""

    SLOTS = 8
    SLOT_DEMANDS = (0.55, 0.35, 0.9)  # at most: memory bandwidth, cache, the host's bus
    IDLE_WATTS = 110.0
    LIMIT_WATTS = 620.0

    def __init__(self, rows: int, kernels: int, rng: Random) -> None:
        self.rows = rows
        self.rng = rng
        self.kernels = [self.draw_kernel() for _ in range(kernels)]

    def extra_columns(self) -> list[str]:
        return ["watts"]

    def draw_kernel(self) -> GpuKernel:
        weights = [self.rng.gammavariate(shape, 1) for shape in (0.6, 0.4, 0.15, 0.5)]
        shares = [weight / sum(weights) for weight in weights]
        return GpuKernel(
            alone_ms=log_uniform(self.rng, 0.02, 5),
            shares=shares[:-1],
            demands=[
                most * math.sqrt(share) * self.rng.uniform(0.3, 1)
                for most, share in zip(self.SLOT_DEMANDS, shares[:-1], strict=True)
            ],
            watts=15 + 70 * shares[0] + 60 * shares[-1] * self.rng.random(),
        )

    def draw_mix(self, number: int) -> Mix:
        if number < 4 * len(self.kernels):
            return {number // 4: 1 << number % 4}
        count = min(len(self.kernels), self.rng.randint(2, 5))
        chosen = self.rng.sample(range(len(self.kernels)), count)
        mix = dict.fromkeys(chosen, 1)
        for _ in range(self.rng.randint(0, self.SLOTS - count)):
            mix[self.rng.choice(chosen)] += 1
        return mix

    def slowdowns(self, mix: Mix) -> dict[int, float]:
        stretches = []
        for resource in range(len(self.SLOT_DEMANDS)):
            load = sum(slots * self.kernels[k].demands[resource] for k, slots in mix.items())
            # Nearly free below capacity, and shared out in proportion above it.
            stretches.append(math.pow(1 + load**4, 1 / 4) - 1)
        return {
            k: 1 + sum(a * b for a, b in zip(self.kernels[k].shares, stretches, strict=True))
            for k in mix
        }

    def __iter__(self) -> Iterator[Row]:
        left = self.rows
        number = 0
        while left > 0:
            mix = self.draw_mix(number)
            slowdowns = self.slowdowns(mix)
            watts = self.IDLE_WATTS
            watts += sum(slots * self.kernels[k].watts / slowdowns[k] for k, slots in mix.items())
            throttle = math.sqrt(max(1.0, watts / self.LIMIT_WATTS))
            extras = f"{min(watts, self.LIMIT_WATTS) * self.rng.lognormvariate(0, 0.02):.1f}"
            for k in sorted(mix)[:left]:
                noiseless_ms = self.kernels[k].alone_ms * slowdowns[k] * throttle
                group_ms = noiseless_ms * self.rng.lognormvariate(0, 0.02)
                yield Row(number, k, mix, extras, group_ms, noiseless_ms)
            left -= len(mix)
            number += 1


def write(stream: FpgaStream | GpuStream, kernels: int, out: TextIO) -> float:
    """Returns the MAPE of the noiseless times, which a model can hardly beat."""
    names = [f"syn_{k:02}" for k in range(kernels)]
    counted = [f"n_{name}" for name in names]
    out.write(",".join(["mix", "kernel", *counted, *stream.extra_columns(), "group_ms"]) + "\n")
    mix: Mix = {}
    counts = ""
    error = 0.0
    for row in stream:
        if row.mix != mix:
            mix = row.mix
            counts = ",".join(str(mix.get(k, 0)) for k in range(kernels))
        name = names[row.kernel]
        out.write(f"{row.mix_number},{name},{counts},{row.extras},{row.group_ms:.5g}\n")
        error += abs(row.noiseless_ms / row.group_ms - 1)
    return 100 * error / stream.rows


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=DEFAULT_ROWS)
    parser.add_argument("--rows", type=int, help="default: 2,500 to 60,000, by kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kernels", type=int, help="default: 11, or 200 for wide")
    parser.add_argument("--preset", choices=BOARDS, help="calm (8 slots; default) or noisy (4)")
    args = parser.parse_args()
    rows = DEFAULT_ROWS[args.kind] if args.rows is None else args.rows
    kernels = (200 if args.kind == "wide" else 11) if args.kernels is None else args.kernels
    if rows < 1:
        parser.error(f"--rows is {rows}; give at least 1")
    if not 1 <= kernels <= MOST_KERNELS:
        parser.error(f"--kernels is {kernels}; give 1 to {MOST_KERNELS}")
    if args.kind == "gpu" and args.preset:
        parser.error("--preset chooses an FPGA board; leave it out for gpu")

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    rng = Random(args.seed)
    stream: FpgaStream | GpuStream
    if args.kind == "gpu":
        stream = GpuStream(rows, kernels, rng)
    else:
        stream = FpgaStream(args.kind, rows, kernels, BOARDS[args.preset or "calm"], rng)
    noise = write(stream, kernels, sys.stdout)
    print(
        f"synthetic {args.kind} stream: {rows} rows; noise alone gives a time MAPE of {noise:.1f}%",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main()
