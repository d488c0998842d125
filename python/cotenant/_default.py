"""The package's functions, which share one client that is connected at first use."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from cotenant._client import Client, Record
from cotenant._elements import Array
from cotenant._farm import Farm, Fold
from cotenant._kernel import Kernel

_client: Client | None = None
_lock = threading.Lock()


def _renew_lock() -> None:
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_renew_lock)


def client() -> Client:
    """The client that the other functions use."""
    global _client
    with _lock:
        if _client is None or _client.closed:
            _client = Client()
        return _client


def kernel(name: str) -> Kernel:
    """A built-in kernel, or one that you have added. Finding it costs more than a small call."""
    return client().kernel(name)


def add_kernel(
    source: str,
    *,
    language: str | Sequence[str] = "c",
    name: str | None = None,
    flags: Sequence[str] = (),
    variant: str | None = None,
) -> Kernel:
    """See Client.add_kernel."""
    return client().add_kernel(source, language=language, name=name, flags=flags, variant=variant)


def zeros(shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> Array:
    """See Client.zeros."""
    return client().zeros(shape, dtype)


def array(values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """See Client.array."""
    return client().array(values, dtype)


def devices() -> list[Record]:
    """See Client.devices."""
    return client().devices()


def kernels() -> list[Record]:
    """See Client.kernels."""
    return client().kernels()


def jobs(*, ended: bool = False) -> list[Record]:
    """See Client.jobs."""
    return client().jobs(ended=ended)


def usage(
    since: str | date | None = None,
    until: str | date | None = None,
    *,
    by: str | None = None,
    utc: bool = False,
    price: float | None = None,
    slot_price: float | Mapping[str, float] | None = None,
) -> Record:
    """See Client.usage."""
    return client().usage(since, until, by=by, utc=utc, price=price, slot_price=slot_price)


def farm(
    work: Kernel | str,
    /,
    *args: object,
    reduce: Fold | None = None,
    devices: str | Sequence[str] | None = None,
) -> Any:
    """Maps a kernel over its arguments on every device that can run it, and reduces if asked.

    If the one argument is an iterator, such as a generator, it is a stream of batches. Without
    `reduce`, the result is then an iterator too. See Farm.
    """
    own = Farm(kernel(work) if isinstance(work, str) else work, devices)
    if len(args) == 1 and isinstance(args[0], Iterator):
        return own.stream(args[0]) if reduce is None else own.reduce_stream(reduce, args[0])
    return own.map(*args) if reduce is None else own.reduce(reduce, *args)
