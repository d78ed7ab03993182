"""Saying which columns a loader is to give."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from feedline import _native

# TensorFlow's numbers for the types that a column can have.
TYPE_NUMBERS = {"float32": 1, "float64": 2, "int32": 3, "uint8": 4, "bytes": 7, "int64": 9}
_TYPE_NAMES = {number: name for name, number in TYPE_NUMBERS.items()}


class Feature(NamedTuple):
    """The type of one feature or column.

    Attributes:
        dtype: "float32", "int64" or "bytes", or the NumPy or Python type. CSV also has "float64"
            and "int32".
        shape: Of one record's values, or one frame's in a feature list. None makes it ragged.
        default: For a record that lacks a dense feature. Without one, that is an error.
    """

    dtype: Any
    shape: tuple[int, ...] | None = ()
    default: Any = None


# Names, or names with their types: a Feature, a dtype for a scalar, or None to leave it open.
Features: TypeAlias = Iterable[str] | Mapping[str, Any]
Request: TypeAlias = tuple[bytes, int, tuple[int, ...] | None, _native.OpaqueTensor | None]


def encode_name(name: object) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"expected a feature's name as a str, found {type(name).__name__}")
    return name.encode("utf-8", "surrogateescape")


def type_name(number: int) -> str:
    return _TYPE_NAMES[number]


def _type_number(name: str, dtype: Any, plain_float: str) -> int:
    import numpy as np

    if dtype is float or (isinstance(dtype, str) and dtype == "float"):
        return TYPE_NUMBERS[plain_float]
    if isinstance(dtype, str) and dtype == "string":
        return TYPE_NUMBERS["bytes"]
    try:
        resolved = np.dtype(dtype)
        return TYPE_NUMBERS["bytes" if resolved.kind in "OSU" else resolved.name]
    except (TypeError, KeyError):
        raise TypeError(
            f"{name!r}: expected a Feature or a type such as 'float32', 'int64' or 'bytes', "
            f"found {dtype!r}"
        ) from None


def _request(name: str, declared: Any, plain_float: str) -> Request:
    if declared is None:
        return encode_name(name), 0, (), None
    from feedline._feeds import to_tensor

    dtype, shape, default = Feature(*declared) if isinstance(declared, tuple) else Feature(declared)
    number = _type_number(name, dtype, plain_float)
    if shape is not None:
        sizes = tuple(shape) if isinstance(shape, Iterable) else (shape,)
        shape = None if sizes in ((None,), (-1,)) else tuple(map(operator.index, sizes))
    fallback = None if default is None else to_tensor(name, default, number)
    return encode_name(name), number, shape, fallback


def to_requests(features: Features | None, plain_float: str) -> list[Request]:
    """The form that the extension takes. `plain_float` is what Python's `float` stands for."""
    if isinstance(features, Mapping):
        return [_request(name, declared, plain_float) for name, declared in features.items()]
    names = [] if features is None else [features] if isinstance(features, str) else features
    return [_request(name, None, plain_float) for name in names]
