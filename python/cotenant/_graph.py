"""Graphs and pipelines of kernels, whose data stays on the device between stages."""

import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from cotenant import _native
from cotenant._elements import Array
from cotenant._errors import Error, InvalidError, error_for
from cotenant._kernel import Kernel, Settings, check_range
from cotenant._wiring import Outputs, Stage, Wiring, make_stage


@dataclass(frozen=True)
class Item:
    """What became of one set of inputs."""

    outputs: dict[str, Array | Error]
    """An output whose stage failed, or depends on one that did, is the error that says so."""
    error: Error | None
    """Of the first stage that failed."""
    late: bool
    latency_s: float

    def result(self) -> Any:
        """None, the one output, or a tuple of them. Raises the first failure."""
        if self.error is not None:
            raise self.error
        values = tuple(self.outputs.values())
        return values[0] if len(values) == 1 else values or None


class Graph:
    """Stages are joined by named values, and may be added in any order."""

    def __init__(
        self,
        inputs: str | Sequence[str],
        outputs: str | Sequence[str],
        *,
        device: str | None = None,
        depth: int = 4,
        deadline_s: float = 0,
        drop_late: bool = False,
    ) -> None:
        check_range("depth", depth, 1, 256)
        self._inputs = _names(inputs)
        self._outputs = _names(outputs)
        self._options = Settings(device=device, deadline_s=deadline_s).checked()
        self._depth = depth
        self._drop_late = drop_late
        self._stages: list[Stage] = []
        self._lock = threading.Lock()
        # One is kept between runs, for its buffers. Runs that overlap each have their own.
        self._idle: Wiring | None = None

    def add(self, kernel: Kernel, /, *values: object, **named: object) -> "Graph":
        """Takes for each parameter the name of a value, or else a constant.

        An `inout` parameter takes two names, as in "before>after".
        """
        stage = make_stage(kernel, values, named)
        with self._lock:
            self._stages.append(stage)
            self._idle = None
        return self

    def check(self) -> None:
        """Refuses a cycle, or a value without a source. Running does this too."""
        with self._running():
            pass

    def home(self, value: str) -> str | None:
        """The device on which that value stays, or None if it passes through the host."""
        with self._running() as wiring:
            return wiring.native.home(value)

    def __call__(self, *inputs: object) -> Any:
        """Runs one item, and returns its result."""
        (item,) = self.items([inputs])
        return item.result()

    def stream(self, source: Iterable[object]) -> Generator[Any, None, None]:
        """Yields the result of each item in order, until one fails. See `items`."""
        with closing(self.items(source)) as items:
            for item in items:
                yield item.result()

    def items(self, source: Iterable[object]) -> Generator[Item, None, None]:
        """Yields every item in order, failed or not. `source` gives one input, or a tuple, each.

        It is read ahead by at most `depth`. If it raises or its inputs are refused, the items
        before are yielded first.
        """
        queued: deque[Outputs] = deque()
        entries = iter(source)
        failure: Exception | None = None
        with self._running() as wiring:
            while True:
                try:
                    entry = next(entries)
                    queued.append(wiring.push(entry if isinstance(entry, tuple) else (entry,)))
                except StopIteration:
                    break
                except Exception as error:
                    failure = error
                    break
                while queued and (ended := wiring.native.take(not wiring.native.has_room())):
                    yield self._item(wiring.native, ended, queued.popleft())
            while queued and (ended := wiring.native.take(True)):
                yield self._item(wiring.native, ended, queued.popleft())
        if failure is not None:
            raise failure

    def _item(
        self, native: _native.Graph, ended: tuple[bool, int, int, bytes], forms: Outputs
    ) -> Item:
        late, latency_ns, status, message = ended
        outputs: dict[str, Array | Error] = {}
        for place, (name, (shape, dtype)) in enumerate(zip(self._outputs, forms, strict=True)):
            outputs[name] = array = np.empty(shape, dtype)
            try:
                native.read(place, array)
            except Error as error:
                outputs[name] = error
        return Item(outputs, error_for(status, message) if status else None, late, latency_ns / 1e9)

    @contextmanager
    def _running(self) -> Iterator[Wiring]:
        with self._lock:
            wiring, self._idle = self._idle, None
            stages = list(self._stages)
        if not stages:
            raise InvalidError("the graph has no stage")
        connection = stages[0].kernel._link.session.connection()
        if wiring is None or wiring.connection is not connection:
            native = _native.Graph(connection, self._options, self._depth, self._drop_late)
            wiring = Wiring(connection, native, stages, self._inputs, self._outputs)
        try:
            yield wiring
        except BaseException:
            wiring.native.close()
            raise
        with self._lock:
            if len(stages) == len(self._stages):
                self._idle = wiring


def pipeline(
    *stages: Kernel | tuple[Any, ...],
    device: str | None = None,
    depth: int = 4,
    deadline_s: float = 0,
    drop_late: bool = False,
) -> Graph:
    """A graph in which each kernel's one output is the next one's last input.

    A stage is a kernel, or a tuple of it and constants for its other inputs.
    """
    graph = Graph(
        "value_0",
        f"value_{len(stages)}",
        device=device,
        depth=depth,
        deadline_s=deadline_s,
        drop_late=drop_late,
    )
    for place, stage in enumerate(stages):
        kernel, *constants = stage if isinstance(stage, tuple) else (stage,)
        read = [one.name for one in kernel.parameters if one.access != "out"]
        written = [one.name for one in kernel.parameters if one.access.endswith("out")]
        if len(written) != 1 or len(read) != len(constants) + 1:
            raise InvalidError(
                f"kernel '{kernel.name}' takes ({kernel.signature}); in a pipeline it must write "
                "one argument, and get constants for all its inputs but one"
            )
        before, after = f"value_{place}", f"value_{place + 1}"
        flowing = written[0] if written[0] in read else read[-1]
        read.remove(flowing)
        named = dict(zip(read, constants, strict=True))
        named[flowing] = before
        named[written[0]] = f"{before}>{after}" if flowing == written[0] else after
        graph.add(kernel, **named)
    return graph


def _names(names: str | Sequence[str]) -> tuple[str, ...]:
    listed = (names,) if isinstance(names, str) else tuple(names)
    if len(set(listed)) != len(listed):
        raise InvalidError(f"{listed} names a value twice")
    return listed
