"""Jobs as futures, which one thread for each connection completes."""

import asyncio
import itertools
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass
from typing import Any

from cotenant import _native
from cotenant._arguments import Bound
from cotenant._errors import Error

# Below the library's own limits, at which a submission would block where Ctrl-C cannot reach it.
_MAX_UNFINISHED = 2000


@dataclass(frozen=True)
class JobInfo:
    id: int | None
    """As in `cotenant ps`; None for a small call that skipped the daemon."""
    groups: int
    peak_replicas: int
    wait_s: float | None
    run_s: float | None
    busy_s: float
    """Summed over its slots."""
    mismatches: tuple[int, int, int]
    """With redundancy: the words in which each replica was outvoted, or differed from the other."""
    device: str | None
    """Where it ran, or where it ended if the planner moved it."""
    variant: str | None
    """Its label, if it has one."""


class Job(Future[Any]):
    """A concurrent.futures.Future of a kernel's result, which can also be awaited.

    Unlike other futures it can be cancelled while it runs. It then stops within a chunk of groups,
    and concurrent.futures.wait returns once it has.
    """

    def __init__(self, job: _native.Job, bound: Bound) -> None:
        super().__init__()
        self._work: tuple[_native.Job, Bound] | None = (job, bound)
        self.info: JobInfo | None = None
        """Set when the job has ended, in whatever way."""

    def cancel(self) -> bool:
        if not super().cancel():
            return False
        if work := self._work:
            work[0].cancel()
        return True

    def __await__(self) -> Generator[Any, None, Any]:
        return asyncio.wrap_future(self).__await__()

    def _complete(self) -> None:
        assert self._work is not None
        (job, bound), self._work = self._work, None
        failure: Error | None = None
        result = None
        try:
            # A cancelled job leaves ordinary arrays as they were.
            job.finish(not self.cancelled())
            result = None if self.cancelled() else bound.result()
        except Error as error:
            # Its traceback would keep the job's buffers.
            failure = error.with_traceback(None)
        self.info = _describe(job)
        del job, bound
        try:
            if failure is None:
                self.set_result(result)
            else:
                self.set_exception(failure)
        except InvalidStateError:
            self.set_running_or_notify_cancel()


def _describe(job: _native.Job) -> JobInfo:
    number, groups, replicas, submitted, started, finished, busy, mismatches, *where = job.info()
    wait_s = (started - submitted) / 1e9 if submitted and started else None
    run_s = (finished - started) / 1e9 if started and finished else None
    device, variant = (name or None for name in where)
    return JobInfo(
        number or None, groups, replicas, wait_s, run_s, busy / 1e9, mismatches, device, variant
    )


class Watcher:
    """Its thread exists only while jobs are unfinished, or were a moment ago."""

    def __init__(self, connection: _native.Connection) -> None:
        self._connection = connection
        self._changed = threading.Condition()
        self._unfinished: dict[int, Job] = {}
        self._tags = itertools.count()
        self._thread: threading.Thread | None = None

    def start(self, submit: Callable[[], _native.Job], bound: Bound) -> Job:
        with self._changed:
            # A callback that submits must not wait for its own thread.
            if threading.current_thread() is not self._thread:
                self._changed.wait_for(lambda: len(self._unfinished) < _MAX_UNFINISHED)
        native = submit()
        job = Job(native, bound)
        with self._changed:
            tag = next(self._tags)
            self._unfinished[tag] = job
            native.watch(tag)
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="cotenant", daemon=True)
                self._thread.start()
        return job

    def cancel_all(self) -> None:
        with self._changed:
            jobs = list(self._unfinished.values())
        for job in jobs:
            job.cancel()

    def _run(self) -> None:
        while True:
            tag = self._connection.next_ended()
            with self._changed:
                if tag is None and not self._unfinished:
                    self._thread = None
                    return
                if tag is None:
                    continue
                job = self._unfinished.pop(tag)
                self._changed.notify()
            job._complete()
            del job
