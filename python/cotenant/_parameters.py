"""A kernel's parameters, and the shapes that fit them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from cotenant import _native
from cotenant._elements import Unfit

Access = Literal["in", "out", "inout", "const"]
Shape = tuple[int, ...]

_ACCESSES: tuple[Access, ...] = ("in", "out", "inout", "const")


@dataclass(frozen=True)
class Parameter:
    name: str
    access: Access
    dtype: np.dtype[Any]
    dimensions: Shape
    """The fixed ones."""
    extent: int | None
    """If an open dimension comes first: a number that parameters which agree on it share."""
    capacity: int | None
    """Of that dimension in one group, as in [n<=4096]."""


def parameters_of(kernel: _native.Kernel) -> tuple[Parameter, ...]:
    return tuple(
        Parameter(
            name,
            _ACCESSES[access],
            np.dtype(f"{element[0]}{int(element[1:]) // 8}"),
            tuple(dimensions),
            None if extent < 0 else extent,
            capacity or None,
        )
        for name, access, element, dimensions, extent, capacity in kernel.parameters()
    )


def check_shape(parameter: Parameter, shape: Shape) -> None:
    """Refuses a shape that would cut rows apart, such as that of a transposed array."""
    fixed = parameter.dimensions
    row = math.prod(fixed)
    if len(shape) <= 1 or row == 1 or shape[-len(fixed) :] == fixed or shape[-1] == row:
        return
    if len(fixed) == 1 and any(math.prod(shape[i:]) == row for i in range(len(shape))):
        return
    wanted = ", ".join(map(str, fixed))
    raise Unfit(f"has the shape {shape}; pass (..., {wanted}), or a flat array")


def check_alike(parameter: Parameter, shape: Shape, other: Parameter, other_shape: Shape) -> None:
    """Refuses two arrays that are matched element by element, if one is turned."""
    ours, theirs = (tuple(n for n in one if n != 1) for one in (shape, other_shape))
    matched = parameter.extent is not None and _is_declared_like(parameter, other)
    if matched and len(ours) == len(theirs) > 1 and ours != theirs:
        raise Unfit(f"has the shape {shape}, but '{other.name}' has {other_shape}")


def groups_in(given: Sequence[tuple[Parameter, Shape]]) -> int:
    """For a parameter such as x[n], each row of a matrix is a group. 0 if no shape says."""
    for parameter, shape in given:
        if parameter.extent is not None and (leading := _leading(parameter, shape)):
            return math.prod(leading)
    return 0


def output_shape(
    output: Parameter, elements: int, groups: int, given: Sequence[tuple[Parameter, Shape]]
) -> Shape:
    for parameter, shape in given:
        if _is_declared_like(output, parameter) and math.prod(shape) == elements:
            return shape
    rows = elements // math.prod(output.dimensions)
    if output.capacity is not None or groups == 0:
        return (rows, *output.dimensions)
    slice_shape = (
        output.dimensions if output.extent is None else (rows // groups, *output.dimensions)
    )
    for parameter, shape in given:
        leading = _leading(parameter, shape)
        if leading is not None and math.prod(leading) == groups:
            return leading + slice_shape
    return (groups, *slice_shape)


def _is_declared_like(one: Parameter, other: Parameter) -> bool:
    sliced = "const" not in (one.access, other.access)
    return sliced and (one.extent, one.dimensions) == (other.extent, other.dimensions)


def _leading(parameter: Parameter, shape: Shape) -> Shape | None:
    """The axes that count groups, if the others are one group's slice."""
    fixed = parameter.dimensions
    axes = len(shape) - len(fixed) - (parameter.extent is not None)
    if parameter.access == "const" or parameter.capacity is not None or axes < 0:
        return None
    return shape[:axes] if shape[len(shape) - len(fixed) :] == fixed else None
