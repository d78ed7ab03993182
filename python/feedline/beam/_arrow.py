"""Batches of NumPy columns as Arrow record batches. Numbers are not copied."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyarrow as pa

from feedline._ragged import Ragged


def _to_array(column: Any) -> Any:
    if isinstance(column, Ragged):
        return pa.LargeListArray.from_arrays(column.row_splits, _to_array(column.values))
    array = pa.array(column.reshape(-1), pa.large_binary() if column.dtype == object else None)
    for axis in range(column.ndim - 1, 0, -1):
        if column.shape[axis] > 0:
            array = pa.FixedSizeListArray.from_arrays(array, column.shape[axis])
        else:  # Arrow cannot tell how many lists there are from no values.
            no_values = np.zeros(math.prod(column.shape[:axis]) + 1, np.int64)
            array = pa.LargeListArray.from_arrays(no_values, array)
    return array


def to_arrow(batch: Any) -> Any:
    """A record batch for a dict of columns, and a pair of them for a pair."""
    if isinstance(batch, tuple):
        return tuple(map(to_arrow, batch))
    return pa.RecordBatch.from_pydict({name: _to_array(column) for name, column in batch.items()})
