"""Futures, asyncio, threads, signals and forks."""

import asyncio
import concurrent.futures
import multiprocessing
import signal
import threading

import numpy as np
import pytest

import cotenant


def test_more_futures_than_the_connection_holds_all_end_with_their_own_results():
    sort = cotenant.kernel("sort").options(device="cpu")
    x = np.zeros(2)
    jobs = []
    for i in range(5000):
        x[0] = i
        jobs.append(sort.submit(x))
    assert not concurrent.futures.wait(jobs, 120).not_done
    assert [job.result()[1] for job in jobs] == list(range(5000))
    assert jobs[0].info.groups == 1


def test_a_future_holds_its_jobs_failure():
    job = cotenant.add_kernel('COTENANT_KERNEL(refuse, "") { COTENANT_FAIL(42); }').submit()
    assert isinstance(job.exception(60), cotenant.KernelFailedError)
    assert "42" in str(job.exception())


def test_a_running_job_is_cancelled_by_its_owner_or_from_outside(endless, eventually, program):
    job = endless.submit()
    eventually(lambda: [one["state"] for one in cotenant.jobs()] == ["running"])
    with pytest.raises(concurrent.futures.TimeoutError):
        job.result(0.01)
    assert job.cancel()
    assert not concurrent.futures.wait([job], 60).not_done
    eventually(lambda: not cotenant.jobs())

    job = endless.submit()
    eventually(cotenant.jobs)
    program("cancel", str(cotenant.jobs()[0]["id"]))
    assert isinstance(job.exception(60), cotenant.JobCancelledError)


def test_jobs_are_awaited_and_a_timeout_cancels_one(endless, eventually):
    sort = cotenant.kernel("sort")

    async def main():
        results = await asyncio.gather(*(sort.submit([i, -i]) for i in range(50)))
        assert [result[0] for result in results] == [-i for i in range(50)]
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(endless.submit(), 0.05)

    asyncio.run(main())
    eventually(lambda: not cotenant.jobs())


@pytest.mark.parametrize("call", [lambda kernel, *args: kernel(*args), cotenant.farm])
def test_other_threads_run_during_a_call(gated, eventually, call):
    gate, entered = cotenant.array([1], np.int32), cotenant.zeros(1, np.int32)

    def open_gate():
        eventually(entered.any)
        gate[0] = 0

    opener = threading.Thread(target=open_gate)
    opener.start()
    assert call(gated, gate, entered)[0] == 1
    opener.join()


def test_threads_share_a_kernel():
    sort = cotenant.kernel("sort").options(device="cpu")
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        largest = list(pool.map(lambda i: sort(np.arange(i % 50 + 1) + i)[-1], range(2000)))
    assert largest == [i % 50 + i for i in range(2000)]


@pytest.mark.parametrize("call", ["endless()", "cotenant.farm(endless)"])
def test_ctrl_c_cancels_the_job_and_leaves_the_client_usable(endless, eventually, python, call):
    child = python(
        "-c",
        f"""
import cotenant, signal, time
signal.signal(signal.SIGINT, signal.default_int_handler)
endless = cotenant.kernel("dawdle").options(groups=10**7)
try:
    {call}
except KeyboardInterrupt:
    while cotenant.jobs():
        time.sleep(0.01)
    print(cotenant.kernel("sort")([2, 1]))
""",
    )
    eventually(lambda: any(job["state"] == "running" for job in cotenant.jobs()))
    child.send_signal(signal.SIGINT)
    assert child.communicate(timeout=60)[0] == "[1. 2.]\n"


def test_an_interpreter_exits_cleanly_with_jobs_and_threads_under_way(endless, eventually, python):
    child = python(
        "-c",
        """
import cotenant, threading, time
endless = cotenant.kernel("dawdle").options(groups=10**7)
job = endless.submit()
threading.Thread(target=endless, daemon=True).start()
time.sleep(0.1)
""",
    )
    assert (child.communicate(timeout=60)[0], child.returncode) == ("", 0)
    eventually(lambda: not cotenant.jobs())


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_uses_its_parents_kernels_and_leaves_them_whole():
    sort = cotenant.kernel("sort")
    shared = cotenant.array([3.0, 1.0, 2.0])

    def check():
        assert sort(shared).tolist() == sort.submit(shared).result(60).tolist() == [1, 2, 3]

    check()
    child = multiprocessing.get_context("fork").Process(target=check)
    child.start()
    child.join(60)
    assert child.exitcode == 0
    check()
