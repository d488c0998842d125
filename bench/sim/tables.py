#!/usr/bin/env python3
"""Writes a SYNTHETIC table of observations, obs.csv, and a batch of jobs for it, jobs.csv.

No number in them was measured. Prints the device's number of slots, which the seed may choose.

example:
  slots=$(bench/sim/tables.py friends --seed 2 --out /tmp/t)
  cotenant sim --measured /tmp/t/obs.csv --slots $slots --jobs /tmp/t/jobs.csv
"""

from __future__ import annotations

import argparse
import itertools
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

Mix = tuple[int, ...]  # slots by kernel
Slowdown = Callable[[Mix, int], float]  # of one kernel in a mix, over being alone on one slot
Physics = Callable[[Random, int, int], Slowdown]  # from the numbers of kernels and of slots

JOBS = 660
MEAN_JOB_MS = 100  # on one slot alone, unless groups are so long that a job would have too few
FEWEST_MEAN_GROUPS = 25


def log_uniform(rng: Random, low: float, high: float) -> float:
    return low * math.pow(high / low, rng.random())


def independent(_rng: Random, _kernels: int, _slots: int) -> Slowdown:
    return lambda _mix, _kernel: 1.0


def saturating(rng: Random, kernels: int, slots: int) -> Slowdown:
    """Each kernel mostly needs one of a few resources, which some of the slots can use up."""
    resources = rng.randint(2, 4)
    needs = [[rng.uniform(0, 0.15) for _ in range(resources)] for _ in range(kernels)]
    for kernel, need in enumerate(needs):
        if kernel < 2 or rng.random() < 0.8:
            need[kernel % resources] = rng.uniform(0.6, 1)
    capacities = [max(1, slots * rng.uniform(0.2, 0.5)) for _ in range(resources)]

    def stall(mix: Mix, kernel: int) -> float:
        loads = (
            sum(count * need[resource] for count, need in zip(mix, needs, strict=True)) / capacity
            for resource, capacity in enumerate(capacities)
        )
        return 1 + sum(
            need * (math.pow(1 + load**4, 0.25) - 1)
            for need, load in zip(needs[kernel], loads, strict=True)
        )

    return lambda mix, kernel: stall(mix, kernel) / stall(alone(kernels, kernel, 1), kernel)


def by_pairs(harm: list[list[float]], slots: int) -> Slowdown:
    """harm[a][b] is what b adds to the slowdown of a when it holds all the other slots."""

    def slowdown(mix: Mix, kernel: int) -> float:
        total = sum(count * each for count, each in zip(mix, harm[kernel], strict=True))
        return 1 + (total - harm[kernel][kernel]) / (slots - 1)

    return slowdown


def pairwise(rng: Random, kernels: int, slots: int) -> Slowdown:
    harm = [[log_uniform(rng, 0.05, 3) for _ in range(kernels)] for _ in range(kernels)]
    return by_pairs(harm, slots)


def friends(rng: Random, kernels: int, slots: int) -> Slowdown:
    harm = [[rng.uniform(1.2, 1.8) for _ in range(kernels)] for _ in range(kernels)]
    order = rng.sample(range(kernels), kernels)
    for a, b in zip(order[::2], order[1::2], strict=False):
        harm[a][b] = rng.uniform(0, 0.1)
        harm[b][a] = rng.uniform(0, 0.1)
    return by_pairs(harm, slots)


def thrashing(rng: Random, kernels: int, slots: int) -> Slowdown:
    """One stranger is enough to evict a kernel's data."""
    crowding = [rng.uniform(0, 0.3) for _ in range(kernels)]
    eviction = [[rng.uniform(2, 5) for _ in range(kernels)] for _ in range(kernels)]

    def slowdown(mix: Mix, kernel: int) -> float:
        strangers = [other for other, count in enumerate(mix) if count and other != kernel]
        worst = max((eviction[kernel][other] for other in strangers), default=1)
        return worst * (1 + crowding[kernel] * (sum(mix) - 1) / (slots - 1))

    return slowdown


def negative(rng: Random, kernels: int, slots: int) -> Slowdown:
    """Throughput peaks at some number of busy slots, and falls beyond it."""
    peaks = [max(1, slots * rng.uniform(0.25, 0.65)) for _ in range(kernels)]
    weights = [rng.uniform(0.7, 1.3) for _ in range(kernels)]

    def slowdown(mix: Mix, kernel: int) -> float:
        load = sum(count * weight for count, weight in zip(mix, weights, strict=True))
        return (2 + (load / peaks[kernel]) ** 3) / (2 + (weights[kernel] / peaks[kernel]) ** 3)

    return slowdown


def unstructured(rng: Random, _kernels: int, _slots: int) -> Slowdown:
    """No mix says anything about another."""
    salt = rng.random()
    return lambda mix, kernel: (
        1 if sum(mix) == 1 else log_uniform(Random(f"{salt} {mix} {kernel}"), 1, 3)
    )


@dataclass(frozen=True)
class Kind:
    summary: str
    physics: Physics
    slots: tuple[int, ...]  # the seed chooses one
    kernels: tuple[int, int]  # the fewest and the most
    most_mixes: int = 900  # the table is complete if there are no more than this
    group_ms: tuple[float, float] = (0.05, 2)
    power_exponent: float | None = 1  # of the activity; None leaves power out
    tenants: int = 1
    lopsided: bool = False


KINDS = {
    "independent": Kind("no interference at all", independent, (4, 6, 8), (3, 8)),
    "saturating": Kind("shared resources run out; sparse", saturating, (6, 8, 12), (7, 14)),
    "complete": Kind("the same, with every mix listed", saturating, (3, 4, 6), (3, 6), 1000),
    "sparse": Kind("the same, with few mixes listed", saturating, (8,), (8, 12), 150),
    "smallest": Kind("2 slots and 2 kernels", saturating, (2,), (2, 2)),
    "wide": Kind("16 slots", saturating, (16,), (6, 16), 1500),
    "pairs": Kind(
        "26 kernels alone and in pairs, with long groups and no power",
        pairwise,
        (2,),
        (26, 26),
        group_ms=(10, 200),
        power_exponent=None,
    ),
    "pairwise": Kind("every pair has a harm of its own", pairwise, (4, 8), (6, 12)),
    "thrashing": Kind("kernels are best run alone", thrashing, (2, 4, 6), (3, 6), 1000),
    "negative": Kind("some slots are best left idle", negative, (6, 8), (2, 4)),
    "friends": Kind("each kernel has one hidden friend", friends, (2, 4), (6, 10), 1000),
    "random": Kind("slowdowns without any structure", unstructured, (3, 4), (4, 6)),
    "fine": Kind("groups of 10 to 50 us", saturating, (4, 8), (4, 8), group_ms=(0.01, 0.05)),
    "coarse": Kind("groups of 20 to 200 ms", saturating, (4, 8), (4, 8), group_ms=(20, 200)),
    "spread": Kind("groups of 10 us to 200 ms", saturating, (4, 8), (6, 10), group_ms=(0.01, 200)),
    "thrifty": Kind(
        "the fastest mix is not the thriftiest", saturating, (4, 8), (4, 6), power_exponent=2.5
    ),
    "tenants": Kind("12 tenants", saturating, (8,), (6, 12), tenants=12),
    "lopsided": Kind(
        "a few kernels and jobs hold most of the work",
        saturating,
        (4, 8),
        (5, 10),
        tenants=3,
        lopsided=True,
    ),
}


def alone(kernels: int, kernel: int, slots: int) -> Mix:
    return tuple(slots if each == kernel else 0 for each in range(kernels))


def counted(kernels: int, holders: Counter[int]) -> Mix:
    return tuple(holders[kernel] for kernel in range(kernels))


def random_mix(rng: Random, kernels: int, slots: int) -> Mix:
    room = slots if rng.random() < 0.7 else rng.randint(2, slots)
    holders: Counter[int] = Counter()
    while room:
        count = rng.randint(1, min(room, max(1, slots // 2)))
        holders[rng.randrange(kernels)] += count
        room -= count
    return counted(kernels, holders)


def choose_mixes(rng: Random, kernels: int, slots: int, most: int) -> list[Mix]:
    if math.comb(kernels + slots, slots) - 1 <= most:
        return [
            counted(kernels, Counter(holders))
            for busy in range(1, slots + 1)
            for holders in itertools.combinations_with_replacement(range(kernels), busy)
        ]
    widths = sorted({min(1 << shift, slots) for shift in range(slots.bit_length() + 1)})
    mixes = [alone(kernels, kernel, width) for kernel in range(kernels) for width in widths]
    return mixes + [random_mix(rng, kernels, slots) for _ in range(most - len(mixes))]


class Table:
    def __init__(self, name: str, seed: int) -> None:
        self.kind = kind = KINDS[name]
        self.rng = rng = Random(f"{name} {seed}")
        self.slots = rng.choice(kind.slots)
        self.names = [f"syn_{kernel:02}" for kernel in range(rng.randint(*kind.kernels))]
        self.alone_ms = [log_uniform(rng, *kind.group_ms) for _ in self.names]
        self.slowdown = kind.physics(rng, len(self.names), self.slots)
        self.idle_watts = log_uniform(rng, 2, 150)
        self.appetites = [log_uniform(rng, 0.2, 1) for _ in self.names]

    def watts(self, mix: Mix, exponent: float) -> float:
        """A stalled slot still draws part of its power."""
        activity = sum(
            count * self.appetites[kernel] * (0.3 + 0.7 / self.slowdown(mix, kernel))
            for kernel, count in enumerate(mix)
            if count
        )
        return self.idle_watts * (1 + 5**exponent * math.pow(activity / self.slots, exponent))

    def observation_lines(self) -> Iterator[str]:
        exponent = self.kind.power_exponent
        counts = ",".join(f"n_{name}" for name in self.names)
        yield f"mix,kernel,{counts},{'' if exponent is None else 'watts,'}group_ms"
        mixes = choose_mixes(self.rng, len(self.names), self.slots, self.kind.most_mixes)
        for number, mix in enumerate(mixes):
            cells = ",".join(map(str, mix))
            if exponent is not None:
                cells += f",{self.watts(mix, exponent):.5g}"
            for kernel, count in enumerate(mix):
                if count:
                    group_ms = self.alone_ms[kernel] * self.slowdown(mix, kernel)
                    yield f"{number},{self.names[kernel]},{cells},{group_ms:.5g}"

    def job_lines(self) -> Iterator[str]:
        rng = self.rng
        lopsided = self.kind.lopsided
        mean_ms = max(MEAN_JOB_MS, FEWEST_MEAN_GROUPS * max(self.alone_ms))
        weights = [0.5**kernel if lopsided else 1 for kernel in range(len(self.names))]
        yield "arrival_s,tenant,kernel,groups"
        for kernel in rng.choices(range(len(self.names)), weights, k=JOBS):
            size = rng.lognormvariate(-1, 1.4) if lopsided else rng.uniform(0.1, 1.9)
            groups = max(1, round(size * mean_ms / self.alone_ms[kernel]))
            yield f"0,tenant{rng.randrange(self.kind.tenants)},{self.names[kernel]},{groups}"


def write_table(name: str, seed: int, folder: Path) -> int:
    """Returns the number of slots."""
    table = Table(name, seed)
    folder.mkdir(parents=True, exist_ok=True)
    for file, lines in (("obs.csv", table.observation_lines), ("jobs.csv", table.job_lines)):
        (folder / file).write_text("".join(f"{line}\n" for line in lines()), encoding="utf-8")
    return table.slots


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", nargs="?", choices=KINDS, metavar="KIND", help="see --list")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, metavar="DIR", help="created if it is missing")
    parser.add_argument("--list", action="store_true", help="print the kinds, one to a line")
    options = parser.parse_args()
    if options.list:
        for name, kind in KINDS.items():
            print(f"{name:12} {kind.summary}")
    elif options.kind is None or options.out is None:
        parser.error("give a KIND and --out DIR, or --list")
    else:
        try:
            print(write_table(options.kind, options.seed, options.out))
        except OSError as error:
            sys.exit(f"tables.py: {error}")


if __name__ == "__main__":
    main()
