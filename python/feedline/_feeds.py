"""Turns the values that a caller feeds into tensors of the type that the graph expects."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline import _native
from feedline.errors import InvalidArgumentError


def to_tensor(name: str, value: object, data_type: int) -> _native.OpaqueTensor:
    """A copy of `value` as a tensor of `data_type`, a TensorFlow type number, to feed to `name`."""
    if isinstance(value, _native.OpaqueTensor):
        return value
    dtype = _native.numpy_dtype(data_type)
    try:
        if dtype is None:
            raise TypeError(f"expected the result of an earlier run, found {type(value).__name__}")
        array = _strings(value) if dtype.kind == "O" else _numbers(value, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        expected = _native.type_name(data_type)
        raise InvalidArgumentError(f"{name!r} takes {expected} values: {error}") from None
    return _native.tensor_from_array(array, data_type)


def _strings(value: object) -> NDArray[Any]:
    if isinstance(value, bytearray | memoryview):
        value = bytes(value)
    # NumPy's own string types would drop trailing zero bytes.
    array = np.array(value, dtype=object, order="C")
    flat = array.reshape(-1)
    for index, item in enumerate(flat):
        if isinstance(item, np.ndarray) and item.ndim == 0:
            item = flat[index] = item.item()
        if isinstance(item, str):
            flat[index] = item.encode("utf-8", "surrogateescape")
        elif isinstance(item, os.PathLike):
            flat[index] = os.fsencode(item)
        elif not isinstance(item, bytes):
            raise TypeError(f"expected bytes or str, found {type(item).__name__}")
    return array


def _is_real_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "f" or dtype.name == "bfloat16"


def _refuse_any(source: NDArray[Any], changed: Any) -> None:
    if np.any(changed):
        raise ValueError(f"{source[changed].flat[0]} cannot be converted without loss")


def _numbers(value: object, dtype: np.dtype[Any]) -> NDArray[Any]:
    source = np.asarray(value)
    if source.dtype == dtype:
        return np.asarray(source, order="C")
    to_floats = _is_real_float(dtype) or dtype.kind == "c"
    if source.dtype.kind == "f" and not to_floats and not isinstance(value, np.ndarray):
        # NumPy reads a list that mixes small integers with ones past int64 as floats.
        source = np.array(value, dtype=object)
    if source.dtype.kind == "O":
        for item in source.flat:
            if isinstance(item, str | bytes | None):
                raise TypeError(f"expected numbers, found {type(item).__name__}")
    elif source.dtype.kind not in "biuc" and not _is_real_float(source.dtype):
        raise TypeError(f"expected numbers, found {source.dtype.name}")

    if source.dtype.kind == "c" and dtype.kind != "c":
        _refuse_any(source, source.imag != 0)
        source = source.real
    with np.errstate(all="ignore"):  # What NumPy would warn of is refused below.
        result = source.astype(dtype, order="C")
        if to_floats and source.dtype.kind not in "biuO":
            # Rounding is the nature of floats. Overflow is not.
            changed = np.isfinite(source) & ~np.isfinite(result)
        else:
            # The round trip alone misses a change of sign, and the comparison alone a rounding.
            back = result.real if dtype.kind == "c" else result
            changed = (back.astype(source.dtype) != source) | (result != source)
    _refuse_any(source, changed)
    return result
