"""What all loaders share: their options, iteration and state."""

from __future__ import annotations

import operator
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Generic, Literal, TypeAlias, TypedDict, TypeVar

from feedline import _native
from feedline._features import Feature, type_name
from feedline._fsspec import storage_for
from feedline._ragged import Ragged

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Files: TypeAlias = Path | Iterable[Path]
_Batch = TypeVar("_Batch")
_STATE_KEY = "feedline_loader"


class DamageWarning(UserWarning):
    """A loader with `on_damage="skip"` has skipped part of a file."""


class Options(TypedDict, total=False):
    """The keywords that every loader takes. `read_examples` describes them."""

    batch_size: int
    shuffle: int
    seed: int | None
    epochs: int | None
    shard: tuple[int, int] | None
    compression: str | None
    drop_remainder: bool
    on_damage: Literal["raise", "skip"]
    threads: int | None
    max_skipped: int | None
    storage_options: Mapping[str, Any] | None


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


def native_options(
    files: Files,
    batch_size: int = 256,
    shuffle: int = 0,
    seed: int | None = None,
    epochs: int | None = 1,
    shard: tuple[int, int] | None = None,
    compression: str | None = "auto",
    drop_remainder: bool = False,
    on_damage: str = "raise",
    threads: int | None = None,
    max_skipped: int | None = None,
    storage_options: Mapping[str, Any] | None = None,
    **unknown: Any,
) -> dict[str, Any]:
    """Checks the shared options, and gives them the form that the extension takes."""
    if unknown:
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"this loader has no option {min(unknown)!r}; all loaders have {known}")
    if shuffle is True:
        raise TypeError("shuffle is the size of the pool, such as 10_000, and not True")
    if on_damage not in ("raise", "skip"):
        raise ValueError(f"on_damage must be 'raise' or 'skip', found {on_damage!r}")
    if max_skipped is not None and on_damage != "skip":
        raise ValueError("max_skipped needs on_damage='skip'")
    if not isinstance(compression, str | None):
        raise TypeError(f"compression must be a name such as 'gzip', found {compression!r}")
    index, count = (0, 1) if shard is None else shard
    names = [files] if isinstance(files, str | bytes | os.PathLike) else files
    if seed is not None:
        seed = (integer("seed", seed, -(2**63), 2**64 - 1) + 2**63) % 2**64 - 2**63
    return {
        "files": [os.fsencode(name) for name in names],
        "batch_size": integer("batch_size", batch_size, 1),
        "shuffle": integer("shuffle", shuffle or 0, 0, 2**31 - 1),
        "seed": seed,
        "epochs": -1 if epochs is None else integer("epochs", epochs, 0),
        "shard_count": integer("the count of shards", count, 1),
        "shard_index": integer("the shard's index", index, 0, count - 1),
        "compression": compression or "",
        "drop_remainder": bool(drop_remainder),
        "skip_damage": on_damage == "skip",
        "threads": thread_count(threads),
        "max_skipped": None if max_skipped is None else integer("max_skipped", max_skipped, -1),
        "storage": storage_for(storage_options),
    }


class Loader(Generic[_Batch]):
    """Yields batches, reading ahead on its own threads. The `read_*` functions make one.

    A loop that is left early goes on where it stopped. A loop that begins after another has reached
    the end goes through the files again, in a new order if they are shuffled.

    Attributes:
        features: The type of each column, whether declared, from the schema or inferred.
        feature_lists: The same for the feature lists of SequenceExamples.
    """

    def __init__(
        self, kind: str, options: dict[str, Any], arrange: Callable[[Any, Any], _Batch]
    ) -> None:
        self._kind, self._options, self._arrange = kind, options, arrange
        self._opened = _native.Loader(kind, options)
        for message in self._opened.take_warnings():
            warnings.warn(message, stacklevel=3)
        self._moved = self._ended = False
        self._skips = options["skip_damage"]
        self._deferred: DamageWarning | None = None
        self.features: dict[str, Feature] = {}
        self.feature_lists: dict[str, Feature] = {}
        self._columns = []
        for name, dtype, ragged_rank, shape, is_list, default in self._opened.columns():
            values = None if default is None else default.tolist()
            feature = Feature(type_name(dtype), shape if ragged_rank == is_list else None, values)
            (self.feature_lists if is_list else self.features)[name] = feature
            self._columns.append((name, ragged_rank, is_list))

    @property
    def files(self) -> list[str]:
        """The files that the names and patterns stood for."""
        return [os.fsdecode(path) for path in self._core.files()]

    @property
    def schema(self) -> str | None:
        """The tf.metadata Schema that was given or inferred, as text.

        None if every feature was declared, or if the types of CSV columns were inferred.
        """
        return self._core.schema()

    @property
    def skipped(self) -> int:
        """How many damaged ranges have been skipped, those met in reading ahead included."""
        return self._core.skipped()

    def __iter__(self) -> Iterator[_Batch]:
        if self._ended:
            self._core.rewind()
            self._ended = False
        return _Pass(self)

    def __next__(self) -> _Batch:
        native = self._core
        self._moved = True
        if self._deferred is not None:
            warning, self._deferred = self._deferred, None
            raise warning
        arrays = None
        try:
            arrays = native.next()
        finally:
            if self._skips:
                self._warn_of_damage(holds_batch=arrays is not None)
        if arrays is None:
            self._ended = True
            raise StopIteration
        if len(arrays) == len(self.features) and not self.feature_lists:
            return self._arrange(dict(zip(self.features, arrays, strict=True)), {})
        groups: tuple[dict[str, Any], dict[str, Any]] = {}, {}
        start = 0
        for name, ragged_rank, is_list in self._columns:
            column = arrays[start]
            for level in range(ragged_rank, 0, -1):
                column = Ragged(column, arrays[start + level])
            groups[is_list][name] = column
            start += 1 + ragged_rank
        return self._arrange(*groups)

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch that was yielded. It holds the shuffle pool's records."""
        return {_STATE_KEY: self._core.save()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from a saved place. State of other files, options or features is refused."""
        if not isinstance(state, Mapping) or not isinstance(state.get(_STATE_KEY), bytes):
            raise ValueError("expected the result of a loader's state_dict()")
        self._core.restore(state[_STATE_KEY])
        self._moved, self._ended = True, False

    def close(self) -> None:
        """Stops the threads and closes the files. Dropping the loader does the same."""
        self._opened.close()

    def __enter__(self) -> Loader[_Batch]:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError(
            "a loader cannot be pickled; pass on its state_dict(), or use feedline.torch.Dataset"
        )

    def _warn_of_damage(self, holds_batch: bool) -> None:
        try:
            for message in self._opened.take_warnings():
                warnings.warn(message, DamageWarning, stacklevel=4)
        except DamageWarning as warning:  # A filter has made it an error.
            if not holds_batch:
                raise
            self._deferred = warning  # Raising it now would lose the batch.

    def _for_range(self, path: str, begin: int, end: int) -> Loader[_Batch]:
        """A loader with the same columns, of one byte range of one file."""
        part: Loader[_Batch] = object.__new__(Loader)
        vars(part).update(vars(self))
        part._opened = self._core.for_range(os.fsencode(path), begin, end)
        part._moved, part._ended = True, False
        return part

    @property
    def _core(self) -> _native.Loader:
        if not self._moved and self._opened.inherited():  # A forked child can start afresh.
            self._opened = _native.Loader(self._kind, self._options)
        return self._opened


class _Pass(Generic[_Batch]):
    """Unlike the loader, iter() does not rewind it. Unlike a generator, it outlives an error."""

    def __init__(self, loader: Loader[_Batch]) -> None:
        self._next = loader.__next__

    def __iter__(self) -> _Pass[_Batch]:
        return self

    def __next__(self) -> _Batch:
        return self._next()
