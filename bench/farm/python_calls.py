"""What a small call from Python costs, beside the standard library's pools.

Usage: python3 python_calls.py, with a daemon running and the package on $PYTHONPATH.
"""

import statistics
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np

import cotenant

ROUNDS = 9
CALLS = 2000


def report(calls: dict[str, Callable[[], object]]) -> None:
    micros: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            timeit.timeit(call, number=CALLS // 10)
            micros[name].append(timeit.timeit(call, number=CALLS) / CALLS * 1e6)
    print("| Sorting 16 numbers | µs a call |\n|---|---|")
    for name, times in micros.items():
        print(f"| {name} | {statistics.median(times):.1f} ({min(times):.1f}-{max(times):.1f}) |")


def main() -> None:
    x = np.random.default_rng(1).random(16)
    values = x.tolist()
    peer: Callable[..., object] = np.sort
    sort = cotenant.kernel("sort").options(device="cpu")
    shared, output = cotenant.array(x), cotenant.zeros(16)
    if not np.array_equal(sort(x), np.sort(x)):
        raise SystemExit("the result is wrong")
    with ProcessPoolExecutor(1) as processes, ThreadPoolExecutor(1) as threads:
        report(
            {
                "`sort(x)`": lambda: sort(x),
                "On shared arrays": lambda: sort(shared, output),
                "On a list": lambda: sort(values),
                "`sort.submit(x).result()`": lambda: sort.submit(x).result(),
                "`np.sort` in a process pool": lambda: processes.submit(peer, x).result(),
                "In a thread pool": lambda: threads.submit(peer, x).result(),
                "In the caller": lambda: np.sort(x),
            }
        )


if __name__ == "__main__":
    main()
