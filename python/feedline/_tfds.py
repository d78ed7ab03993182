"""Folders that tensorflow-datasets has prepared, and the steps of RLDS episodes."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from feedline._features import Features, Image, encode_name, image_options
from feedline._flat_columns import FlatColumn, flat_columns, named_columns
from feedline._loader import Loader
from feedline._options import Options, Path, native_options
from feedline._ragged import Ragged, nest_rows

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _nested(columns: Mapping[tuple[str, ...], Any], _: object = None) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for (*branches, leaf), column in columns.items():
        branch = tree
        for key in branches:
            branch = branch.setdefault(key, {})
        branch[leaf] = column
    return tree


def _leaf(name: str, declared: object) -> dict[str, Any]:
    if not (declared in (None, "bytes", bytes) or isinstance(declared, Image)):
        raise TypeError(
            f"{name!r}: the folder gives the types, so expected an Image, 'bytes' to leave images "
            f"encoded, or None; found {declared!r}"
        )
    image = image_options(declared) if isinstance(declared, Image) else None
    return {"name": encode_name(name), "image": image, "encoded": declared in ("bytes", bytes)}


def _options(
    folder: Path,
    split: str,
    features: Features | None,
    overrides: Mapping[str, Any] | None,
    options: Options,
) -> dict[str, Any]:
    if not isinstance(split, str):
        raise TypeError(f"split must be an expression such as 'train[:10%]', found {split!r}")
    if options.get("index") is False:
        raise ValueError("a TFDS folder is always indexed")
    if not isinstance(features, Mapping | None):
        features = dict.fromkeys([features] if isinstance(features, str) else features)
    if features is not None and not features:
        raise ValueError("features is empty; leave it out to read every leaf")
    declared = {**(features or {}), **(overrides or {})}
    return native_options(os.path.expanduser(folder), **options) | {
        "split": encode_name(split),
        "leaves": [_leaf(name, each) for name, each in declared.items()],
        "keep_others": features is None,
    }


def read_tfds(
    folder: Path,
    split: str = "train",
    *,
    features: Features | None = None,
    overrides: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> Loader[dict[str, Any]]:
    """An indexed loader of nested dicts, in the shape and types of the folder's features.json.

    Images are decoded. A sequence of any length is a Ragged.

    Args:
        folder: That of a version, or of the dataset, whose highest version is taken.
        split: As in TFDS: "all", "train+test", "train[:10%]", "train[5:20]", "train[:3shard]".
        features: The leaves or branches to read, such as "steps/action". In a dict, each has an
            Image, "bytes" to leave images encoded, or None.
        overrides: The same as such a dict, but all the other leaves are read too.
    """
    return Loader("tfds", _options(folder, split, features, overrides, options), _nested)


def _in_steps(name: str) -> bool:
    return name.partition("/")[0] == "steps"


def _one_row(value: Any, before: Any) -> Any:
    """A column for a field of the episode. `before` is the one that had its name, or None."""
    import numpy as np

    if isinstance(value, Ragged) or (isinstance(before, Ragged) and np.ndim(value) > 0):
        return Ragged(value, np.array([0, len(value)]))
    holds_arrays = isinstance(before, np.ndarray) and isinstance(before.flat[0], np.ndarray)
    if isinstance(value, bytes | str) or (holds_arrays and before.ndim == 1):
        return [value]
    return np.asarray(value)[None]


def _transformed(
    function: Callable[[dict[str, Any]], Any], leaves: list[tuple[bytes, int, list[Any]]]
) -> dict[bytes, FlatColumn]:
    """Between the extension's columns and the episodes that `function` knows."""
    columns: dict[str, Any] = {}
    for name, ragged_rank, arrays in leaves:
        columns[name.decode("utf-8", "surrogateescape")] = nest_rows(*arrays[: 1 + ragged_rank])
    episode = {tuple(n.split("/")): c if _in_steps(n) else c[0] for n, c in columns.items()}
    result = function(_nested(episode))
    if not isinstance(result, Mapping):
        raise TypeError(f"expected it to return the episode, found {type(result).__name__}")
    changed = {
        name: value if _in_steps(name) else _one_row(value, columns.get(name))
        for name, value in named_columns(result).items()
    }
    return {encode_name(name): flat for name, flat in flat_columns(changed).items()}


def read_steps(
    folder: Path,
    split: str = "train",
    windows: Mapping[str, Iterable[int]] | None = None,
    *,
    features: Features | None = None,
    overrides: Mapping[str, Any] | None = None,
    transform: Callable[[dict[str, Any]], Mapping[str, Any]] | None = None,
    **options: Unpack[Options],
) -> Loader[dict[str, Any]]:
    """An indexed loader whose rows are the steps of RLDS episodes, as `read_tfds` nests them.

    An episode's own fields repeat on each of its steps. `select` and `len` count steps.

    Args:
        windows: For leaves such as "steps/action": offsets from the step, for which the leaf gains
            an axis. An offset past an end of the episode repeats that end, and is true in
            `batch["is_pad"]` under the leaf's name.
        transform: Gets an episode as a nested dict of arrays, with images still encoded, and
            returns it. It may add, drop and rename leaves, and must keep the number of steps. It
            is called on the loader's threads, once for each episode. `windows` goes by the names
            that it gives, and `features` by the folder's or by those.
    """
    if transform is not None and not callable(transform):
        raise TypeError(f"transform must be a function of an episode, found {transform!r}")
    if not isinstance(windows, Mapping | None):
        raise TypeError("windows must be a dict such as {'steps/action': range(16)}")
    own = {
        "windows": {
            encode_name(name): _offsets(name, each) for name, each in (windows or {}).items()
        },
        "transform": None if transform is None else partial(_transformed, transform),
    }
    return Loader("steps", _options(folder, split, features, overrides, options) | own, _nested)


def _offsets(name: str, window: Iterable[int]) -> list[int]:
    try:
        return [operator.index(offset) for offset in window]
    except TypeError:
        raise TypeError(
            f"the window of {name!r} must be offsets, like range(16) or [-1, 0]; found {window!r}"
        ) from None
