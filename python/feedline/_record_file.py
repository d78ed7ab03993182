"""Reading records by number."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, SupportsIndex, overload

from feedline import _native
from feedline._options import Files, native_options
from feedline.errors import CancelledError


class RecordFile(Sequence[bytes]):
    """The records of TFRecord files, by number: a PyTorch map-style dataset and a Grain source.

    `path` is a name, a pattern or a folder, or a list of them, and the records are numbered through
    all the files. Opening finds their index or builds it. Threads and forked children may share
    one, and it can be pickled. The options are those of `read_records`.
    """

    def __init__(
        self,
        path: Files,
        *,
        compression: str | None = "auto",
        on_damage: Literal["raise", "skip"] = "raise",
        storage_options: Mapping[str, Any] | None = None,
    ) -> None:
        self._options: dict[str, Any] = {
            "compression": compression,
            "on_damage": on_damage,
            "storage_options": storage_options,
        }
        opened = _native.RecordFile(native_options(path, **self._options))
        self._native: _native.RecordFile | None = opened
        self._size = opened.size()
        self._files = [os.fsdecode(name) for name in opened.files()]

    @property
    def files(self) -> list[str]:
        """The files that the names stood for."""
        return list(self._files)

    def __len__(self) -> int:
        return self._size

    @overload
    def __getitem__(self, index: SupportsIndex) -> bytes: ...

    @overload
    def __getitem__(self, index: slice) -> list[bytes]: ...

    def __getitem__(self, index: SupportsIndex | slice) -> bytes | list[bytes]:
        if isinstance(index, slice):
            return self.__getitems__(range(self._size)[index])
        return self._opened().read(self._number(index))

    def __getitems__(self, indexes: Iterable[SupportsIndex]) -> list[bytes]:
        """Many records, faster than one at a time. PyTorch calls it for a batch."""
        return self._opened().read_many([self._number(index) for index in indexes])

    def __iter__(self) -> Iterator[bytes]:
        return (self._opened().read(number) for number in range(self._size))

    def _number(self, index: SupportsIndex) -> int:
        number = operator.index(index)
        if not -self._size <= number < self._size:
            holder = "the file has" if len(self._files) == 1 else "the files have"
            raise IndexError(f"{holder} {self._size} records, and no record {number}")
        return number % self._size

    def _opened(self) -> _native.RecordFile:
        opened = self._native
        if opened is None:
            raise CancelledError("the record file is closed")
        return opened

    def close(self) -> None:
        """Closes the files once the reads under way have ended. Dropping it does the same."""
        self._native = None

    def __enter__(self) -> RecordFile:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        # Grain compares this with the one in a checkpoint, so it is the same in every process.
        more = f" and {len(self._files) - 1} more" if len(self._files) > 1 else ""
        return f"<feedline.RecordFile of {self._size} records in {self._files[0]!r}{more}>"

    def __reduce__(self) -> Any:
        return functools.partial(type(self), **self._options), (self._files,)
