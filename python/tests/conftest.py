"""A real daemon for each file of tests, with two CPU slots and the fake driver's GPU."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

import cotenant

ROOT = Path(__file__).parents[2]

GATED = """
#include <unistd.h>
COTENANT_KERNEL(gated, "const i32 gate, out i32 entered") {
  __atomic_store_n(COTENANT_ARG(int32_t, 1), 1, __ATOMIC_SEQ_CST);
  while (__atomic_load_n(COTENANT_ARG(int32_t, 0), __ATOMIC_SEQ_CST) != 0) usleep(200);
}
COTENANT_KERNEL(dawdle, "") { usleep(300); }
"""


def run_program(*arguments):
    subprocess.run([os.environ["COTENANT_PROGRAM"], *arguments], check=True, capture_output=True)


@pytest.fixture(scope="module", autouse=True)
def daemon():
    # pytest's own folders are too deep for a socket's name.
    with tempfile.TemporaryDirectory() as folder:
        os.environ["COTENANT_SOCKET"] = f"{folder}/socket"
        run_program("up", "--state", f"{folder}/state", "--cpu-slots", "2")
        try:
            yield
            cotenant.client().close()
        finally:
            run_program("down")


@pytest.fixture
def program():
    return run_program


@pytest.fixture(scope="module")
def gated():
    """Says that it has entered, and stays until the gate is 0."""
    return cotenant.add_kernel(GATED, name="gated")


@pytest.fixture
def endless(gated):
    """A job of many short groups, which lasts until it is cancelled."""
    return cotenant.kernel("dawdle").options(groups=10**7)


@pytest.fixture
def eventually():
    def wait_until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait_until


@pytest.fixture
def python():
    """Starts another interpreter, which is killed after the test."""
    started = []

    def start(*arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        started.append(
            subprocess.Popen([sys.executable, "-B", *arguments], cwd=ROOT, text=True, **pipes)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
