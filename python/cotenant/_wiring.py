"""A graph's stages on one connection, and the shapes that flow through them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cotenant import _native
from cotenant._elements import Array
from cotenant._errors import InvalidError
from cotenant._kernel import Kernel, check_name
from cotenant._parameters import Shape

Outputs = list[tuple[Shape, np.dtype[Any]]]


@dataclass(frozen=True)
class Stage:
    kernel: Kernel
    arguments: list[str | Array]
    """For each parameter, the names of its values or a constant."""


def make_stage(kernel: Kernel, values: Sequence[object], named: Mapping[str, object]) -> Stage:
    binder = kernel._link.binder()
    arguments = binder.arrange(values, named)
    for place, parameter in enumerate(binder.parameters):
        if isinstance(arguments[place], str):
            check_name("value", arguments[place])
        elif parameter.access.endswith("out"):
            raise TypeError(f"kernel '{kernel.name}' writes '{parameter.name}'; give it a name")
        else:
            arguments[place] = binder.adapt(place, arguments[place], {}).copy()
    return Stage(kernel, arguments)


class Wiring:
    def __init__(
        self,
        connection: _native.Connection,
        native: _native.Graph,
        stages: list[Stage],
        inputs: Sequence[str],
        outputs: Sequence[str],
    ) -> None:
        self.connection = connection
        self.native = native
        self._kernels = [stage.kernel for stage in stages]
        self._inputs = inputs
        self._outputs = outputs
        self._constant_shapes: dict[str, Shape] = {}
        # For each stage and parameter: the value that it reads, and the one that it is left as.
        self._ends: list[list[tuple[str | None, str]]] = []
        # For each value, a stage and a parameter that use it.
        self._users: dict[str, tuple[int, int]] = {}
        for name in inputs:
            native.add_input(check_name("value", name))
        for stage in stages:
            self._add(stage)
        for name in outputs:
            native.add_output(check_name("value", name))
        native.check()
        for name in inputs:
            if name not in self._users:
                raise InvalidError(f"no stage reads the input '{name}'")

    def push(self, values: Sequence[object]) -> Outputs:
        if len(values) != len(self._inputs):
            raise TypeError(
                f"the graph takes ({', '.join(self._inputs)}), not {len(values)} inputs"
            )
        shapes = dict(self._constant_shapes)
        arrays = []
        for name, value in zip(self._inputs, values, strict=True):
            stage, place = self._users[name]
            arrays.append(self._kernels[stage]._link.binder().as_input(place, value))
            shapes[name] = arrays[-1].shape
        self.native.push(arrays, self._lay_out(shapes))
        return [(shapes[name], self._dtype_of(name)) for name in self._outputs]

    def _add(self, stage: Stage) -> None:
        number = len(self._ends)
        names = []
        ends: list[tuple[str | None, str]] = []
        for place, parameter in enumerate(stage.kernel.parameters):
            argument = stage.arguments[place]
            name = argument if isinstance(argument, str) else f"_{parameter.name}_of_{number}"
            if not isinstance(argument, str):
                self.native.add_constant(name, argument)
                self._constant_shapes[name] = argument.shape
            names.append(name)
            before, after = name.split(">")[0].strip(), name.split(">")[-1].strip()
            ends.append((None if parameter.access == "out" else before, after))
            self._users[before] = self._users[after] = number, place
        self.native.add_stage(stage.kernel._link.binder().kernel, names, stage.kernel._options)
        self._ends.append(ends)

    def _lay_out(self, shapes: dict[str, Shape]) -> list[int]:
        """Adds the shape of every value, and returns each stage's groups."""
        groups: dict[int, int] = {}
        while len(groups) < len(self._ends):
            for number, ends in enumerate(self._ends):
                if number in groups or any(read and read not in shapes for read, _ in ends):
                    continue
                kernel = self._kernels[number]
                known = [shapes[read] if read else None for read, _ in ends]
                groups[number], made = kernel._link.binder().plan((kernel._settings.groups, *known))
                shapes.update((left, shapes[read]) for read, left in ends if read)
                shapes.update((ends[place][1], shape) for place, shape in made)
        return [groups[number] for number in range(len(groups))]

    def _dtype_of(self, name: str) -> np.dtype[Any]:
        stage, place = self._users[name]
        return self._kernels[stage].parameters[place].dtype
