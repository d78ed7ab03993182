"""Pipelines that were written with tf.data."""

from __future__ import annotations

import collections
import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from feedline import _native, errors
from feedline._fsspec import storage_for
from feedline._graph import Graph, load_graph
from feedline._options import Path
from feedline._ragged import nest_rows
from feedline._session import Session

if TYPE_CHECKING:
    from numpy.typing import NDArray

_STATE_KEY = "feedline_dataset"


class Sparse(NamedTuple):
    """A sparse tensor, as TensorFlow's SparseTensorValue."""

    indices: NDArray[Any]
    values: NDArray[Any]
    dense_shape: NDArray[Any]


def _builder(structure: Any) -> Callable[[list[Any]], Any]:
    """From an element's tensors to the element. See `_tf_export._structure`."""
    if structure is None:
        return lambda _: None
    if "dict" in structure:
        parts = [(key, _builder(part)) for key, part in structure["dict"]]
        return lambda arrays: {key: build(arrays) for key, build in parts}
    if "tuple" in structure:
        builders = list(map(_builder, structure["tuple"]))
        kind: Any = tuple
        if "fields" in structure:
            named: Any = collections.namedtuple
            kind = named(structure["name"], structure["fields"])._make
        return lambda arrays: kind([build(arrays) for build in builders])
    [(form, numbers)] = structure.items()
    if form == "tensor":
        [number] = numbers
        return lambda arrays: arrays[number] if arrays[number].ndim else arrays[number][()]
    compose: Any = Sparse if form == "sparse" else nest_rows
    return lambda arrays: compose(*(arrays[number] for number in numbers))


class DatasetLoader:
    """Yields the elements of a tf.data pipeline. `from_tf_dataset` and `load_dataset` make one.

    A loop that is left early goes on where it stopped. One that begins when no element is left
    makes a new pass, as `repeat` would. After an element that fails, `next` gives the one after it.
    """

    def __init__(self, graph: Graph, name: str, options: dict[str, Any]) -> None:
        self._open: Callable[[], Session] = lambda: Session(graph, **options)
        self._session = self._open()
        try:
            described = json.loads(self._session.run("feedline/structure:0").item())
        except errors.NotFoundError:
            raise ValueError(
                f"{name} is a graph that save_tf_dataset did not write; use load_graph"
            ) from None
        self._build = _builder(described["element"])
        self._fetches = [f"feedline/next:{number}" for number in range(described["leaves"])]
        self._session.run("feedline/start")
        self._held: list[Any] | None = None  # Taken from the session, and not yet delivered.
        self._has_begun = self._may_rewind = self._is_restored = False

    def __iter__(self) -> DatasetLoader:
        self._may_rewind = self._has_begun and not self._is_restored
        self._is_restored = False
        return self

    def __next__(self) -> Any:
        while self._held is None:
            try:
                self._held = self._session.run(self._fetches)
            except errors.OutOfRangeError:
                self._has_begun = True
                if not self._may_rewind:
                    raise StopIteration from None
                self._may_rewind = False
                self._session.run("feedline/rewind")
        element = self._build(self._held)
        # Ctrl-C is raised only at a call or a jump back, and there is none from here on.
        self._held, self._has_begun, self._may_rewind = None, True, False
        return element

    def state_dict(self) -> dict[str, Any]:
        """The place after the last element that was yielded, with the elements of any buffers."""
        state = {_STATE_KEY: self._session.snapshot()}
        return state if self._held is None else state | {"held": self._held}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from a saved place. State of another pipeline is refused."""
        if not isinstance(state, Mapping) or not isinstance(state.get(_STATE_KEY), bytes):
            raise ValueError("expected the result of the state_dict() of a dataset's loader")
        session = self._open()
        session.restore(state[_STATE_KEY])
        self._session.close()
        self._session, self._held = session, state.get("held")
        self._has_begun = self._is_restored = True
        self._may_rewind = False

    def close(self) -> None:
        """Stops the threads and closes the files. Dropping the loader does the same."""
        self._session.close()

    def __enter__(self) -> DatasetLoader:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("a loader cannot be pickled; pass on its state_dict()")


def from_tf_dataset(
    dataset: Any, *, threads: int | None = None, storage_options: Mapping[str, Any] | None = None
) -> DatasetLoader:
    """A loader that yields what `dataset.as_numpy_iterator()` would, without running TensorFlow.

    Ragged tensors come as Ragged, and sparse ones as Sparse. Tables and variables are copied. An op
    that feedline lacks, such as that of `tf.py_function`, is an UnimplementedError at once.

    Args:
        threads: The default is one a core.
        storage_options: For fsspec, which reads the files that are named by URL.
    """
    from feedline._tf_export import export, stores_named_in

    message = export(dataset)
    # The caller has named these, so the graph may reach them.
    stores = {url.encode(): url.encode() for url in stores_named_in(message)}
    graph = _native.load_graph_bytes(message.SerializeToString(deterministic=True), stores)
    options = {"threads": threads, "storage_options": storage_options}
    return DatasetLoader(graph, "the dataset", options)


def save_tf_dataset(
    dataset: Any, path: Path, *, storage_options: Mapping[str, Any] | None = None
) -> None:
    """Writes the pipeline, without its files, for `load_dataset`, `feedline run` or C++.

    An op that feedline lacks is an UnimplementedError, and nothing is written.
    """
    from feedline._tf_export import export

    stored = export(dataset).SerializeToString(deterministic=True)
    with Session(_native.load_graph_bytes(stored, {}), threads=1) as session:
        session._prepare(("feedline/start",), ())
    _native.write_file(os.fsencode(path), stored, storage_for(storage_options))


def load_dataset(
    path: Path,
    path_map: Mapping[Any, Any] | None = None,
    *,
    threads: int | None = None,
    allowed_folders: Iterable[str | os.PathLike[str]] | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> DatasetLoader:
    """The loader of a file that `save_tf_dataset` wrote. It needs no TensorFlow.

    The arguments are those of `load_graph` and `Session`.
    """
    options = {
        "threads": threads,
        "allowed_folders": None if allowed_folders is None else list(allowed_folders),
        "storage_options": storage_options,
    }
    graph = load_graph(path, path_map, storage_options=storage_options)
    return DatasetLoader(graph, repr(os.fsdecode(path)), options)
