#!/usr/bin/env python3
"""A cotenant policy: the shortest jobs get a slot each, and spare slots go where they help most.

    cotenant policy exec:./shortest_first.py
    cotenant sim --platform zcu102 --jobs jobs.csv --policy exec:./shortest_first.py

Each line on stdin gets one line on stdout. Messages belong on stderr.
"""

import json
import sys
from typing import Any, TypedDict

PROTOCOL = 1
MIXES_PER_QUESTION = 256


class Job(TypedDict):
    """The fields of a job that this policy uses."""

    id: int
    groups_left: int
    group_ms: float | None  # alone on one slot; None until the kernel has been measured
    min_slots: int
    max_slots: int
    priority: int
    stream: bool  # a client's turn at small calls


Slots = dict[int, int]  # by job id


def send(message: dict[str, Any]) -> None:
    print(json.dumps(message), flush=True)


def receive() -> Any:
    line = sys.stdin.readline()
    if not line:
        sys.exit()  # cotenant has finished with this policy
    return json.loads(line)


def predict(mixes: list[Slots]) -> Any:
    """For each mix, its `watts` and the `group_ms` of each of its jobs."""
    send({"predict": mixes})
    return receive()["mixes"]


def urgency(job: Job) -> tuple[int, float]:
    """Less goes first. An unmeasured kernel counts as short, so that it gets measured."""
    return -job["priority"], job["groups_left"] * (job["group_ms"] or 0)


def progress(jobs: list[Job], mix: Slots, group_ms: dict[str, float | None]) -> float:
    """How many slots' worth of undisturbed work the mix gets done."""
    total = 0.0
    for job in jobs:
        alone, shared = job["group_ms"], group_ms.get(str(job["id"]))
        total += mix[job["id"]] * (alone / shared if alone and shared else 1)
    return total


def plan(jobs: list[Job], slots: int, stream_slots: int) -> Slots:
    # Streams look short but keep coming, so those beyond their share go last.
    surplus = [job["id"] for job in jobs if job["stream"]][stream_slots:]
    jobs = sorted(jobs, key=lambda job: (job["id"] in surplus, urgency(job)))
    given = {job["id"]: job["min_slots"] for job in jobs}
    free = slots - sum(given.values())
    for job in jobs:
        if free > 0 and given[job["id"]] == 0 < job["max_slots"]:
            given[job["id"]] = 1
            free -= 1

    for _ in range(free):
        growing = [job["id"] for job in jobs if given[job["id"]] < job["max_slots"]]
        mixes = [given | {job_id: given[job_id] + 1} for job_id in growing[:MIXES_PER_QUESTION]]
        if not mixes:
            break
        scores = [
            progress(jobs, mix, prediction["group_ms"])
            for mix, prediction in zip(mixes, predict(mixes), strict=True)
        ]
        given = mixes[scores.index(max(scores))]
    return given


def main() -> None:
    receive()  # the hello
    send({"protocol": PROTOCOL})
    while True:
        view = receive()
        send({"slots": plan(view["jobs"], view["slots"], view["stream_slots"])})


if __name__ == "__main__":
    main()
