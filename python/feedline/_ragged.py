"""Columns whose rows differ in length."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Ragged(NamedTuple):
    """Row `i` is `values[row_splits[i]:row_splits[i + 1]]`.

    `values` is itself a Ragged where two dimensions vary. Being a named tuple, it passes through
    PyTorch's DataLoader and JAX's tree functions; `len()` of it is 2, and `num_rows` counts rows.
    """

    values: Any
    row_splits: NDArray[Any]

    @property
    def num_rows(self) -> int:
        return len(self.row_splits) - 1

    def row_lengths(self) -> NDArray[Any]:
        lengths: NDArray[Any] = self.row_splits[1:] - self.row_splits[:-1]
        return lengths

    def to_list(self) -> list[Any]:
        """The rows as nested lists of Python values."""
        items = self.values.to_list() if isinstance(self.values, Ragged) else self.values.tolist()
        return [items[begin:end] for begin, end in pairwise(self.row_splits.tolist())]

    def to_dense(self, fill: object = None, width: int | None = None) -> NDArray[Any]:
        """The rows padded at their ends, to `width` or else to the longest.

        `fill` is 0 or b"" by default. A row that is longer than `width` is an error.
        """
        import numpy as np

        nested = isinstance(self.values, Ragged)
        values = self.values.to_dense(fill) if nested else np.asarray(self.values)
        lengths = np.asarray(self.row_lengths())
        longest = int(lengths.max(initial=0))
        if width is None:
            width = longest
        if longest > width:
            raise ValueError(f"row {lengths.argmax()} has {longest} values, more than {width}")
        dense = np.empty((len(lengths), width, *values.shape[1:]), values.dtype)
        dense.fill(fill if fill is not None else b"" if values.dtype == object else 0)
        dense[np.arange(width) < lengths[:, None]] = values
        return dense
