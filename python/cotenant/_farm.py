"""The task farm: one kernel's work, shared among all the devices that can run it."""

import functools
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from cotenant import _native
from cotenant._arguments import Binder, Bound
from cotenant._elements import Array
from cotenant._errors import InvalidError
from cotenant._kernel import Kernel
from cotenant._memory import share

Fold = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Share:
    device: str
    groups: int
    groups_per_s: float | None
    refusal: str | None
    """Why the device was left out, if it was."""


class Farm:
    """Of the kernel's options, `device`, `groups`, `priority` and `redundancy` hold here too."""

    def __init__(self, kernel: Kernel, devices: str | Sequence[str] | None = None) -> None:
        if kernel._settings.replicas or kernel._settings.deadline_s:
            raise InvalidError("a farm runs many jobs, so it takes no replicas or deadline_s")
        if devices is not None:
            kernel = kernel.options(
                device=devices if isinstance(devices, str) else ",".join(devices)
            )
        self._kernel = kernel
        self.shares: list[Share] = []
        """What each device did in the latest run."""

    def map(self, /, *args: object, **named: object) -> Any:
        """Takes and returns what a call of the kernel would."""
        binder = self._kernel._link.binder()
        bound = binder.bind(args, named, self._kernel._settings.groups)
        with self._running(binder) as farm:
            farm.push(bound.arrays, bound.groups)
            farm.take(True)
        return bound.result()

    def stream(self, batches: Iterable[object]) -> Generator[Any, None, None]:
        """Yields the result of each batch, in order. A batch is one input, or a tuple of arguments.

        It reads ahead, by up to 64 MiB. If a batch is refused or `batches` raises, the results
        before it are yielded first.
        """
        binder = self._kernel._link.binder()
        queued: deque[Bound] = deque()
        source = iter(batches)
        failure: Exception | None = None
        with self._running(binder) as farm:
            while True:
                try:
                    bound = self._bind_batch(binder, next(source))
                    farm.push(bound.arrays, bound.groups)
                except StopIteration:
                    break
                except Exception as error:
                    failure = error
                    break
                queued.append(bound)
                while queued and farm.take(not farm.has_room()):
                    yield queued.popleft().result()
            while queued:
                farm.take(True)
                yield queued.popleft().result()
        if failure is not None:
            raise failure

    def reduce(self, fold: Fold, /, *args: object, **named: object) -> Any:
        """Folds the rows of the kernel's one output, in order. A NumPy ufunc is quickest."""
        return self._fold(fold, [self.map(*args, **named)])

    def reduce_stream(self, fold: Fold, batches: Iterable[object]) -> Any:
        """The same over all batches, keeping only the total."""
        with closing(self.stream(batches)) as results:
            return self._fold(fold, results)

    @contextmanager
    def _running(self, binder: Binder) -> Iterator[_native.Farm]:
        farm = _native.Farm(binder.kernel, self._kernel._options)
        try:
            yield farm
        finally:
            self.shares = [
                Share(name, done, speed or None, why) for name, done, speed, why in farm.shares()
            ]
            farm.close()

    def _bind_batch(self, binder: Binder, batch: object) -> Bound:
        args = batch if isinstance(batch, tuple) else (batch,)
        bound = binder.bind(args, {}, self._kernel._settings.groups)
        # A source may well fill the same array again for its next batch.
        connection = self._kernel._link.session.connection()
        for place, parameter in enumerate(binder.parameters):
            if parameter.access in ("in", "const") and not connection.holds(bound.arrays[place]):
                bound.arrays[place] = share(connection, bound.arrays[place])
        return bound

    def _fold(self, fold: Fold, results: Iterable[Array]) -> Any:
        written = [one for one in self._kernel.parameters if one.access.endswith("out")]
        if len(written) != 1:
            raise InvalidError(
                f"kernel '{self._kernel.name}' writes {len(written)} arguments; reduce needs one"
            )
        row_shape = written[0].dimensions
        total: list[Any] = []
        for result in results:
            rows = result.reshape(-1, *row_shape)
            if len(rows) != 0:
                total = [_fold_rows(fold, rows, total)]
        if total:
            return total[0]
        if isinstance(fold, np.ufunc) and fold.identity is not None:
            return fold.reduce(np.empty((0, *row_shape), written[0].dtype))
        raise InvalidError("there is nothing to reduce, and the fold has no identity")


def _fold_rows(fold: Fold, rows: Array, total: list[Any]) -> Any:
    """`total` holds the total so far, if there is one."""
    if not isinstance(fold, np.ufunc):
        return functools.reduce(fold, rows, *total)
    if not total:
        return fold.reduce(rows)
    # The total joins the rows, since a fold such as subtraction cannot be done in parts.
    return fold.reduce(np.concatenate([np.asarray(total[0])[np.newaxis], rows]))
