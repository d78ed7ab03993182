"""Loads the graphs that TensorFlow exports."""

import os
from collections.abc import Mapping
from typing import Any

from feedline import _native
from feedline._fsspec import storage_for
from feedline._native import Graph as Graph
from feedline._options import integer


def load_graph(
    path: str | bytes | os.PathLike[Any],
    path_map: Mapping[Any, Any] | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    skip_damage: int = 0,
    storage_options: Mapping[str, Any] | None = None,
) -> Graph:
    """Loads a GraphDef, MetaGraphDef or SavedModel, binary or text, told apart by content.

    Args:
        path: The file, or the folder of a SavedModel.
        path_map: New prefixes for the paths in the graph, by their old prefixes.
        overrides: New values for constants, by node name. They are converted as feeds are.
        skip_damage: How many damaged ranges each TFRecord reader may skip, or -1 for any number.
            Fetch "READER/ranges_skipped:0" for a reader's count.
        storage_options: For fsspec, if `path` is a URL. A session has its own.
    """
    skip_damage = integer("skip_damage", skip_damage, -1)
    file, storage = os.fsencode(path), storage_for(storage_options)
    prefixes = {os.fsencode(old): os.fsencode(new) for old, new in (path_map or {}).items()}
    constants = {}
    if overrides:
        # Only the graph knows which type each value must have.
        stored = _native.load_graph(file, {}, {}, 0, storage)
        constants = {name: _constant(stored, name, value) for name, value in overrides.items()}
    return _native.load_graph(file, prefixes, constants, skip_damage, storage)


def _constant(graph: Graph, name: str, value: object) -> _native.OpaqueTensor | str:
    from feedline._feeds import to_tensor  # Imports NumPy, which the command line does without.

    described = _native.describe_constant(graph, name)
    if described is None:
        return ""  # The loader says what is wrong with the name.
    data_type, rank = described
    tensor = to_tensor(name, value, data_type)
    # One file name may stand for a list of them.
    return to_tensor(name, [value], data_type) if rank == 1 and not tensor.shape else tensor
