"""What all loaders share: iteration and state."""

from __future__ import annotations

import json
import operator
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from feedline import _native
from feedline._features import Column, declarations
from feedline._flat_columns import arrow_batch
from feedline._options import thread_count
from feedline._ragged import Ragged

_Batch = TypeVar("_Batch")
_Result = TypeVar("_Result")
_STATE_KEY = "feedline_loader"
INDEXED_STATE_KEY = "feedline_order"


class DamageWarning(UserWarning):
    """A loader with `on_damage="skip"` has skipped part of a file."""


def _warn(message: str, stacklevel: int = 2) -> None:
    # Only the warnings of formats/damage.cc start so.
    category = DamageWarning if message.startswith("skipping ") else UserWarning
    warnings.warn(message, category, stacklevel=stacklevel)


def arranger(
    described: list[Column], arrange: Callable[[Any, Any], _Batch]
) -> Callable[[list[Any]], _Batch]:
    """From each column's values and row splits, and then perhaps their `absent`, to a batch."""
    columns = [(c.path or c.name, c.ragged_rank, c.is_list, c.is_optional) for c in described]
    if not any(ragged_rank for _, ragged_rank, *_ in columns):
        names = [name for name, *_ in columns]
        return lambda arrays: arrange(dict(zip(names, arrays, strict=True)), {})
    masks_start = sum(1 + ragged_rank for _, ragged_rank, *_ in columns)

    def with_ragged(arrays: list[Any]) -> _Batch:
        groups: tuple[dict[Any, Any], dict[Any, Any]] = {}, {}
        start = 0
        for (name, ragged_rank, is_list, is_optional), absent in zip_longest(
            columns, arrays[masks_start:]
        ):
            column = arrays[start]
            for level in range(ragged_rank, 1, -1):
                column = Ragged(column, arrays[start + level])
            if ragged_rank:
                column = Ragged(column, arrays[start + 1], is_optional, absent)
            groups[is_list][name] = column
            start += 1 + ragged_rank
        return arrange(*groups)

    return with_ragged


def _unchanged(batch: _Batch) -> _Batch:
    return batch


class Loader(Generic[_Batch]):
    """Yields batches, reading ahead on its own threads. The `read_*` functions make one.

    A loop that is left early goes on where it stopped. A loop that begins when no batch is left
    goes through the files again, in a new order if they are shuffled.

    Attributes:
        features: The type of each column, whether declared, from the schema or inferred.
        feature_lists: The same for the feature lists of SequenceExamples.
    """

    def __init__(
        self, kind: str, options: dict[str, Any], arrange: Callable[[Any, Any], _Batch]
    ) -> None:
        self._kind, self._options, self._form = kind, options, arrange
        opened = _native.Loader(kind, options)
        opened.give_warnings(partial(_warn, stacklevel=4))
        self._columns = columns = [Column(*each) for each in opened.columns()]
        self.features = declarations(columns, options.get("features", ()), are_lists=False)
        self.feature_lists = declarations(columns, options.get("feature_lists", ()), are_lists=True)
        self._arrange = arranger(columns, arrange)
        self._moved = False
        self._adopt(opened)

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
    def class_names(self) -> dict[str, list[str]]:
        """For each class label of a TFDS folder that has names: the name of each number."""
        return {each.name: each.class_names for each in self._columns if each.class_names}

    @property
    def skipped(self) -> int:
        """How many damaged ranges have been skipped, those met in reading ahead included."""
        return self._core.skipped()

    def stats(self) -> dict[str, Any]:
        """What has been read so far, and where the time went.

        "records" counts those that were yielded, "bytes" those read, and "requests" and "retries"
        those to stores. "storage", "inflating", "decoding" and "consumer" are shares of the time.
        """
        return self._core.stats()

    def __len__(self) -> int:
        """The batches of a whole loop, the same on every shard. The loader must be indexed."""
        return self._core.length()

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[_Batch]:
        self._core.begin_loop()
        self._moved = True
        return self._batches

    if TYPE_CHECKING:

        def __next__(self) -> _Batch: ...

    else:
        # A method would run Python after the batch is delivered, where Ctrl-C could lose it.
        @property
        def __next__(self):
            self._follow_fork()
            self._moved = True
            return self._batches.__next__

    def map(
        self, function: Callable[[_Batch], _Result], threads: int | None = None
    ) -> Loader[_Result]:
        """A loader of `function(batch)`, which is called ahead on threads.

        The two loaders share their order, length and place, and closing one closes both. What the
        function raises comes at its batch, which stays the next one.

        Args:
            threads: The most calls at once. The default is one a core. With 1, the calls come one
                at a time, in order.
        """
        if not callable(function):
            raise TypeError(f"map takes a function of a batch, found {function!r}")
        return MappedLoader(self, function, thread_count(threads))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """All the batches, from the start, for pyarrow, Polars, DuckDB and others.

        Each stream is a pass of its own, and leaves the loader where it is.
        """
        return _native.arrow_stream(*self._whole_pass()._arrow_batches())

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch that was yielded.

        That of an indexed loader is plain JSON, and resumes on any number of shards.
        """
        saved = self._core.save()
        return json.loads(saved) if saved.startswith(b"{") else {_STATE_KEY: saved}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from a saved place. State of other files, options or features is refused."""
        if isinstance(state, Mapping) and INDEXED_STATE_KEY in state:
            # A checkpoint library may have made arrays of the numbers.
            self._core.restore(json.dumps(dict(state), default=operator.index).encode())
        elif isinstance(state, Mapping) and isinstance(state.get(_STATE_KEY), bytes):
            self._core.restore(state[_STATE_KEY])
        else:
            raise ValueError("expected the result of a loader's state_dict()")
        self._moved = True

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

    def _for_range(self, path: str, begin: int, end: int, exact: bool = False) -> Loader[_Batch]:
        """A loader with the same columns, of one byte range of one file."""
        return self._on(self._core.for_range(os.fsencode(path), begin, end, exact))

    def _whole_pass(self) -> Loader[_Batch]:
        """The same loader at its start. A pipe is read only once, so there it is this one."""
        return self if self._core.has_pipe() else self._on(self._core.fresh())

    def _on(self, opened: _native.Loader) -> Loader[_Batch]:
        """A copy that takes its batches from `opened`."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _moved=True)
        other._adopt(opened)
        return other

    def _arrow_batches(self) -> tuple[object, Iterator[object]]:
        """What has the Arrow schema, and the batches of a loop. No Python value is made of them."""
        iter(self)
        batches = _native.Batches(self._core, _unchanged, _warn, -1, None)
        return batches.as_arrow(), batches

    @property
    def _is_endless(self) -> bool:
        return self._kind == "mix" or self._options.get("epochs") == -1

    def _seek(self, epoch: int | None = None, skip: int = 0, every: int = 1) -> int:
        """Begins a pass at `epoch`, passes over `skip` steps, and then takes one in `every`.

        Gives the number of steps that are left, or -1 if there is no end.
        """
        return self._core.seek(-1 if epoch is None else epoch, skip, every)

    def _loop(
        self,
        convert: Callable[[_Batch], Any],
        count: int | None,
        before_last: Callable[[], None] | None = None,
    ) -> _native.Batches[Any]:
        """Just `count` batches, or all that are left. They are converted before their delivery."""
        arrange, most = self._arrange, -1 if count is None else count
        return _native.Batches(
            self._core, lambda arrays: convert(arrange(arrays)), _warn, most, before_last
        )

    def _adopt(self, opened: _native.Loader) -> None:
        self._opened, self._batches = (
            opened,
            _native.Batches(opened, self._arrange, _warn, -1, None),
        )

    def _follow_fork(self) -> None:
        if not self._moved and self._opened.inherited():  # A forked child can start afresh.
            self._adopt(_native.Loader(self._kind, self._options))

    @property
    def _core(self) -> _native.Loader:
        self._follow_fork()
        return self._opened


class _MappedBatches(_native.Batches):  # type: ignore[type-arg]
    """It keeps the function alive where the garbage collector can see that."""

    def __init__(self, function: Callable[[list[Any]], Any], threads: int, *loop: Any) -> None:
        super().__init__(*loop)
        self._function = function
        self.map_with(function, threads)


def _then(first: Callable[[Any], Any], function: Callable[[Any], _Result], given: Any) -> _Result:
    try:
        return function(first(given))
    except StopIteration as stop:  # It would pass for the end of the loader.
        raise RuntimeError("the function of a map raised StopIteration") from stop


class MappedLoader(Loader[_Batch]):
    """What `Loader.map` gives: another way to take the batches of its source."""

    def __init__(
        self, source: Loader[Any], function: Callable[[Any], _Batch], threads: int
    ) -> None:
        self._kind, self._options, self._columns = source._kind, source._options, source._columns
        self.features, self.feature_lists = source.features, source.feature_lists
        self._arrange = partial(_then, source._arrange, function)
        self._source, self._threads = source, threads
        if isinstance(source, MappedLoader):  # The functions share a call.
            self._source = source._source
            self._threads = min(filter(None, [threads, source._threads]), default=0)
        self._adopt(source._core)

    @property
    def _moved(self) -> bool:
        return self._source._moved

    @_moved.setter
    def _moved(self, moved: bool) -> None:
        self._source._moved = moved

    def _on(self, opened: _native.Loader) -> Loader[_Batch]:
        other = object.__new__(type(self))
        vars(other).update(vars(self), _source=self._source._on(opened))
        other._adopt(opened)
        return other

    def _arrow_batches(self) -> tuple[object, Iterator[object]]:
        """Only the first batch tells the columns. It stays, since a reader may want just those."""
        batches = map(arrow_batch, self)
        ahead: list[Any] = self._batches.peek()
        [first] = ahead or [{}]
        pattern = arrow_batch(first)
        return getattr(pattern, "schema", pattern), batches

    def _loop(
        self,
        convert: Callable[[_Batch], Any],
        count: int | None,
        before_last: Callable[[], None] | None = None,
    ) -> _native.Batches[Any]:
        loop = self._core, convert, _warn, -1 if count is None else count, before_last
        return _MappedBatches(self._arrange, self._threads, *loop)

    def _adopt(self, opened: _native.Loader) -> None:
        self._opened = opened
        self._batches = self._loop(_unchanged, None)

    def _follow_fork(self) -> None:
        if self._opened is not self._source._core:
            self._adopt(self._source._core)
