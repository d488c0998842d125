"""Turns what a caller passes into elements of a parameter's type, if no value changes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Unfit(Exception):
    """Says why, in words that follow the argument's name."""


def as_elements(value: object, dtype: np.dtype[Any]) -> Array:
    """A C-contiguous array, which is `value`'s own memory if that will do."""
    if isinstance(value, bytes | bytearray):
        value = np.frombuffer(value, np.uint8)
    refuse_masked(value)
    if isinstance(value, list | tuple | range | int | float) and not isinstance(value, np.generic):
        return _from_literal(value, dtype)
    return _convert(np.asarray(value), dtype)


def refuse_masked(value: object) -> None:
    if isinstance(value, np.ma.MaskedArray) and value.mask.any():
        raise Unfit("has masked values; fill them with .filled(VALUE)")


def _from_literal(value: Any, dtype: np.dtype[Any]) -> Array:
    """Python's floats have no chosen width, so they are rounded, as NumPy would."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise Unfit("has rows of different lengths") from None
    if array.dtype.kind != "f" or _holds_arrays(value):
        return _convert(array, dtype)
    if dtype.kind != "f":
        # NumPy makes floats of a list in which large integers meet others.
        exact = np.asarray(value, dtype=object)
        if all(isinstance(number, int) for number in exact.flat):
            limits = np.iinfo(dtype)
            if all(limits.min <= number <= limits.max for number in exact.flat):
                return exact.astype(dtype)
        return _convert(array, dtype)
    with np.errstate(all="ignore"):
        rounded = array.astype(dtype)
    _refuse_changed(array, np.isinf(rounded) & np.isfinite(array), dtype)
    return rounded


def _holds_arrays(value: Any) -> bool:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return isinstance(value, np.ndarray | np.generic)


def _convert(array: Array, dtype: np.dtype[Any]) -> Array:
    if array.dtype.kind not in "biuf":
        raise Unfit(f"holds {_describe(array)}, but must hold {dtype}")
    if _always_fits(array.dtype, dtype):
        return array.astype(dtype, order="C", copy=False)
    with np.errstate(all="ignore"):
        converted = array.astype(dtype, order="C")
        changed = converted.astype(array.dtype) != array
    if array.dtype.kind == "f" and dtype.kind == "f":
        changed &= ~np.isnan(array)
    # A cast beyond an integer's range may wrap or stick, and then come back the same.
    if dtype.kind != "f":
        changed |= _beyond(array, dtype)
    if array.dtype.kind != "f":
        changed |= _beyond(converted, array.dtype)
    _refuse_changed(array, changed, dtype)
    return converted


def _always_fits(source: np.dtype[Any], target: np.dtype[Any]) -> bool:
    # NumPy calls 64-bit integers safe in a float64, which they are not.
    rounds = source.kind in "iu" and source.itemsize == 8 and target.kind == "f"
    return bool(np.can_cast(source, target, "safe")) and not rounds


def _beyond(values: Array, integer: np.dtype[Any]) -> Any:
    limits = np.iinfo(integer)
    if values.dtype.kind == "f":
        wide = values.astype(np.promote_types(values.dtype, np.float64))
        return (wide < float(limits.min)) | (wide >= float(limits.max + 1))
    own, make = np.iinfo(values.dtype), values.dtype.type
    return (values < make(max(limits.min, own.min))) | (values > make(min(limits.max, own.max)))


def _refuse_changed(array: Array, changed: Any, dtype: np.dtype[Any]) -> None:
    if not changed.any():
        return
    place = np.unravel_index(np.argmax(changed), array.shape)
    where = f" at {[int(index) for index in place]}" if place else ""
    raise Unfit(
        f"holds {array.dtype}, and {array[place]}{where} is no {dtype}; "
        f"if that loss is fine, pass np.asarray(...).astype(np.{dtype})"
    )


def _describe(array: Array) -> str:
    if array.dtype.kind in "US":
        return "text"
    if array.dtype.kind != "O":
        return str(array.dtype)
    odd = next((item for item in array.flat if not isinstance(item, int | float)), 0)
    return "numbers as objects, or beyond 64 bits" if isinstance(odd, int) else type(odd).__name__
