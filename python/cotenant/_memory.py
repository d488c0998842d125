"""NumPy arrays in the memory that a client shares with its workers."""

import math
import operator
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from cotenant import _native
from cotenant._elements import Array
from cotenant._errors import InvalidError, LimitError


def allocate(
    connection: _native.Connection,
    shape: int | Sequence[int],
    dtype: DTypeLike,
    device: str | None = None,
) -> Array:
    """Zeros. With a `device` they stay there, and an empty name means the best one."""
    lengths = [operator.index(n) for n in (shape if isinstance(shape, Sequence) else [shape])]
    element = np.dtype(dtype)
    if element.hasobject:
        raise InvalidError("Python objects cannot be shared; give a numeric dtype")
    if min(lengths, default=0) < 0:
        raise InvalidError(f"the shape {tuple(lengths)} has a negative length")
    size = math.prod(lengths) * element.itemsize
    if size > sys.maxsize:
        raise LimitError(f"an array of the shape {tuple(lengths)} is larger than any memory")
    memory: Any = _native.Memory(connection, size, device)
    return np.ndarray(lengths, element, buffer=memory)


def share(connection: _native.Connection, array: Array) -> Array:
    shared = allocate(connection, array.shape, array.dtype)
    shared[...] = array
    return shared
