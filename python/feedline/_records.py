"""Writing TFRecord files and Examples."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from feedline import _native
from feedline._features import TYPE_NUMBERS, encode_name
from feedline._options import Path
from feedline.errors import FailedPreconditionError, InvalidArgumentError


def _feature(name: str, value: Any) -> _native.FeatureValue:
    # Plain scalars that fit their type need no array.
    kind = type(value)
    if kind is bytes or (kind in (int, float) and abs(value) < 2**63):
        scalar: bytes | int | float = value
        return scalar
    return _converted(name, value)


def _converted(name: str, value: Any) -> _native.OpaqueTensor | None:
    from feedline._feeds import to_tensor

    if value is None or (isinstance(value, list | tuple) and not value):
        return None
    try:
        stored = _stored_type(value)
    except (ValueError, RecursionError) as error:
        raise InvalidArgumentError(
            f"{name!r} takes a scalar, a list or an array: {error}"
        ) from None
    return to_tensor(name, value, TYPE_NUMBERS[stored])


def _stored_type(value: Any) -> str:
    import numpy as np

    from feedline._feeds import BYTES_OR_STR, as_objects

    if isinstance(value, BYTES_OR_STR):
        return "bytes"
    if isinstance(value, list | tuple):
        types = set(map(type, value))
        if types <= {int, bool}:
            return "int64"
        if types <= {int, bool, float}:
            return "float32"
        # NumPy would make floats of integers that it has no one type for, such as uint64 and -1.
        found = {_stored_type(item) for item in value}
        return next(stored for stored in ("bytes", "float32", "int64") if stored in found)
    kind = np.asarray(value).dtype.kind
    if kind != "O":
        return "int64" if kind in "biu" else "bytes" if kind in "SUT" else "float32"
    items = [item for item in as_objects(value).flat if item is not None]
    if (value is None or items) and all(isinstance(item, int) for item in items):
        return "int64"
    return "float32" if items and all(isinstance(item, int | float) for item in items) else "bytes"


def _frames(name: str, frames: Iterable[Any]) -> list[_native.FeatureValue]:
    from feedline._feeds import BYTES_OR_STR

    if isinstance(frames, (*BYTES_OR_STR, Mapping)) or hasattr(frames, "columns"):
        raise InvalidArgumentError(
            f"the feature list {name!r} takes a list of frames, found {type(frames).__name__}"
        )
    return [_feature(name, frame) for frame in frames]


def encode_example(
    features: Mapping[str, Any], feature_lists: Mapping[str, Iterable[Any]] | None = None
) -> bytes:
    """A tf.train.Example or, with `feature_lists`, a SequenceExample whose context is `features`.

    A value is a scalar, a list or an array, which is flattened. Integers and booleans are stored as
    int64, other numbers as float32, and str as UTF-8 bytes. None and [] have no values and no type.
    Each feature list is a sequence of such values, one for each frame.

    What would be stored as other data is an error: a masked value, None among values, a number out
    of range, and an integer among floats that float32 cannot hold.
    """
    return _native.encode_example(
        [(encode_name(name), _feature(name, value)) for name, value in features.items()],
        [
            (encode_name(name), _frames(name, frames))
            for name, frames in (feature_lists or {}).items()
        ],
    )


class RecordWriter:
    """Writes a TFRecord file, which appears under its name only once the writer is closed.

    Use it in a `with` block, or call `close()`. After an exception in the block, a kill, or a
    writer that is dropped unclosed, the name keeps what it had. A pipe is written as it goes.

    Args:
        path: A file that exists is replaced.
        compression: "gzip", "zlib" or "none". None and "auto" go by the name's ending, as in ".gz".
    """

    _process: int | None = None
    _closed = False

    def __init__(self, path: Path, compression: str | None = None) -> None:
        self._path = os.fsdecode(path)
        chosen = "auto" if compression is None else compression
        self._native = _native.RecordWriter(os.fsencode(path), chosen)
        self._process = os.getpid()

    def write(self, record: bytes | bytearray | memoryview) -> None:
        self._own.write(record if isinstance(record, bytes) else bytes(memoryview(record)))

    def write_example(
        self, features: Mapping[str, Any], feature_lists: Mapping[str, Iterable[Any]] | None = None
    ) -> None:
        """Writes `encode_example(features, feature_lists)`."""
        self._own.write(encode_example(features, feature_lists))

    def flush(self) -> None:
        """Hands what is buffered to a pipe or a device. It does not publish a file."""
        self._own.flush()

    def close(self) -> None:
        """Finishes the file and gives it its name."""
        if self._is_open:
            self._closed = True
            self._native.close()

    def _discard(self, cause: str | None) -> None:
        """`cause` is for a warning, where nothing else would tell of the loss."""
        if not self._is_open:
            return
        self._closed = True
        try:
            if cause is not None:
                warnings.warn(
                    f"{self._path!r} was not written, because {cause}; "
                    "a RecordWriter publishes its file only in close()",
                    stacklevel=3,
                )
                self._native.flush()  # A pipe has had some of the records, and gets the rest.
        finally:
            self._native.discard()

    @property
    def _is_open(self) -> bool:
        # A forked child holds a copy of the buffer, which only the parent may write.
        return self._process == os.getpid() and not self._closed

    @property
    def _own(self) -> _native.RecordWriter:
        if self._process != os.getpid():
            raise FailedPreconditionError(
                "this writer was made before the process forked; give each process its own file"
            )
        return self._native

    def __enter__(self) -> RecordWriter:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.close()
        else:
            is_silent = issubclass(kind, SystemExit | GeneratorExit)
            self._discard(f"{kind.__name__} ended its with block" if is_silent else None)

    def __del__(self) -> None:
        self._discard("its writer was never closed")
