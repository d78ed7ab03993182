"""The options that all loaders take, and their checks."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

from feedline import _native
from feedline._fsspec import storage_for
from feedline._orders import Shuffle, order_options

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Files: TypeAlias = Path | Iterable[Path]


class Options(TypedDict, total=False):
    """The keywords that every loader takes. `read_examples` describes them."""

    batch_size: int
    shuffle: Shuffle
    seed: int | None
    epochs: int | None
    shard: tuple[int, int] | None
    compression: str | None
    drop_remainder: bool
    on_damage: Literal["raise", "skip"]
    threads: int | None
    max_skipped: int | None
    storage_options: Mapping[str, Any] | None
    interleave: int | None
    cache: Path | None
    cache_bytes: int | None
    index: bool | None
    select: Any
    strands: int | None


def integer(name: str, value: Any, lowest: int, highest: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, found {value!r}")
    if not lowest <= value <= highest:
        bound = f"at least {lowest}" if value < lowest else f"at most {highest}"
        raise ValueError(f"{name} must be {bound}, found {value}")
    return operator.index(value)


def thread_count(threads: int | None) -> int:
    """As the extension takes it: 0 is one a core."""
    return 0 if threads is None else integer("threads", threads, 1, _native.MAX_THREADS)


def signed_seed(seed: int | None) -> int | None:
    if seed is None:
        return None
    return (integer("seed", seed, -(2**63), 2**64 - 1) + 2**63) % 2**64 - 2**63


def names_of(files: Files) -> list[Path]:
    return [files] if isinstance(files, str | bytes | os.PathLike) else list(files)


def native_options(
    files: Files,
    batch_size: int = 256,
    shuffle: Shuffle = 0,
    seed: int | None = None,
    epochs: int | None = 1,
    shard: tuple[int, int] | None = None,
    compression: str | None = "auto",
    drop_remainder: bool = False,
    on_damage: str = "raise",
    threads: int | None = None,
    max_skipped: int | None = None,
    storage_options: Mapping[str, Any] | None = None,
    interleave: int | None = None,
    cache: Path | None = None,
    cache_bytes: int | None = None,
    index: bool | None = None,
    select: Any = None,
    strands: int | None = None,
    **unknown: Any,
) -> dict[str, Any]:
    """Checks the shared options, and gives them the form that the extension takes."""
    if unknown:
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"this loader has no option {min(unknown)!r}; all loaders have {known}")
    pool = 0 if isinstance(shuffle, bool | str) else shuffle or 0
    if on_damage not in ("raise", "skip"):
        raise ValueError(f"on_damage must be 'raise' or 'skip', found {on_damage!r}")
    if max_skipped is not None and on_damage != "skip":
        raise ValueError("max_skipped needs on_damage='skip'")
    if not isinstance(compression, str | None):
        raise TypeError(f"compression must be a name such as 'gzip', found {compression!r}")
    place, count = (0, 1) if shard is None else shard
    return {
        "files": [os.fsencode(name) for name in names_of(files)],
        "batch_size": integer("batch_size", batch_size, 1),
        "shuffle": integer("shuffle", pool, 0, 2**31 - 1),
        "seed": signed_seed(seed),
        "epochs": -1 if epochs is None else integer("epochs", epochs, 0),
        "shard_count": integer("the count of shards", count, 1),
        "shard_index": integer("the shard's index", place, 0, count - 1),
        "is_shard": shard is not None,
        "strands": None if strands is None else integer("strands", strands, 1),
        **order_options(shuffle, index, select),
        "compression": compression or "",
        "drop_remainder": bool(drop_remainder),
        "skip_damage": on_damage == "skip",
        "threads": thread_count(threads),
        "max_skipped": None if max_skipped is None else integer("max_skipped", max_skipped, -1),
        "storage": storage_for(storage_options),
        "interleave": None if interleave is None else integer("interleave", interleave, 1),
        "cache": None if cache is None else os.fsencode(os.path.expanduser(cache)),
        "cache_bytes": None if cache_bytes is None else integer("cache_bytes", cache_bytes, 0),
    }


def set_fetch_budget(requests: int | None = None, bytes: int | None = None) -> None:
    """Bounds what this process asks of object stores. What is left as None stays as it is.

    Args:
        requests: How many may be under way at once.
        bytes: How much may be fetched ahead of its use.
    """
    old_requests, old_bytes = _native.fetch_budget()
    _native.set_fetch_budget(
        old_requests if requests is None else integer("requests", requests, 1, _native.MAX_THREADS),
        old_bytes if bytes is None else integer("bytes", bytes, 0),
    )
