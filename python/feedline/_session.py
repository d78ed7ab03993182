"""Runs graphs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar, overload

from feedline import _native
from feedline._fsspec import storage_for
from feedline._graph import Graph
from feedline._options import thread_count

_Key = TypeVar("_Key")


def _to_tensors(feed_dict: Mapping[str, Any], types: list[int]) -> list[_native.OpaqueTensor]:
    from feedline._feeds import to_tensor  # Imports NumPy, which the command line does without.

    return list(map(to_tensor, feed_dict, feed_dict.values(), types))


class Session:
    """Runs a graph and holds its state: queues, readers and variables.

    Every method may be called from several threads at once.

    Args:
        graph: From `load_graph`.
        threads: Workers for the queue runners. The default is one a core.
        deterministic: Give one sequence whatever `threads` is, if the random ops are seeded.
        allow_writes: Let the graph write files.
        fuse: Let runners read ahead and work on chunks of rows.
        allowed_folders: Refuse any path that leads outside these folders and prefixes of URLs.
            Without it, a URL must lie under one in `path_map`, `overrides` or a feed.
        storage_options: For fsspec, which reads the files that are named by URL.
    """

    def __init__(
        self,
        graph: Graph,
        threads: int | None = None,
        deterministic: bool = False,
        allow_writes: bool = False,
        *,
        fuse: bool = True,
        allowed_folders: Iterable[str | os.PathLike[str]] | None = None,
        storage_options: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(graph, Graph):
            raise TypeError(f"expected a graph from load_graph, found {type(graph).__name__}")
        if isinstance(allowed_folders, (str, bytes, os.PathLike)):
            raise TypeError(f"allowed_folders must be a list, found {allowed_folders!r}")
        folders = None if allowed_folders is None else list(map(os.fsencode, allowed_folders))
        self._native = _native.Session(
            graph,
            thread_count(threads),
            deterministic,
            allow_writes,
            fuse,
            folders,
            storage_for(storage_options),
        )
        # From fetch names and feed names to the number of their plan and the types of the feeds.
        self._plans: dict[tuple[tuple[str, ...], tuple[str, ...]], tuple[int, list[int]]] = {}

    def start_queue_runners(self) -> None:
        """Runs the initialisers that the runners need. A runner works once a fetch needs it."""
        self._native.start_queue_runners()

    @overload
    def run(
        self, fetches: str, feed_dict: Mapping[str, Any] | None = ..., timeout: float | None = ...
    ) -> Any: ...

    @overload
    def run(
        self,
        fetches: Sequence[str],
        feed_dict: Mapping[str, Any] | None = ...,
        timeout: float | None = ...,
    ) -> list[Any]: ...

    @overload
    def run(
        self,
        fetches: Mapping[_Key, str],
        feed_dict: Mapping[str, Any] | None = ...,
        timeout: float | None = ...,
    ) -> dict[_Key, Any]: ...

    def run(
        self,
        fetches: str | Sequence[str] | Mapping[Any, str],
        feed_dict: Mapping[str, Any] | None = None,
        timeout: float | None = None,
    ) -> Any:
        """Runs one step. Raises `errors.OutOfRangeError` at the end of the input.

        A step that ends in a timeout, Ctrl-C or MemoryError gives back the rows that it took.

        Args:
            fetches: A name, a list of names or a dict of names. "node:0" is a tensor and gives an
                array; "node" is an op and gives None.
            feed_dict: Values for tensors, by name. They are copied.
            timeout: Seconds after which a step that still waits raises DeadlineExceededError.

        Returns:
            The results, arranged as `fetches` is.
        """
        keys: str | tuple[Any, ...] | None = None
        if isinstance(fetches, str):
            keys = fetches
            names: tuple[str, ...] = (fetches,)
        elif not isinstance(fetches, list) and isinstance(fetches, Mapping):
            keys, names = tuple(fetches), tuple(fetches.values())
        else:
            names = tuple(fetches)
        fed = tuple(feed_dict) if feed_dict else ()
        try:
            plan, feed_types = self._plans[names, fed]
        except (KeyError, TypeError):
            plan = -1
        if plan < 0:
            plan, feed_types = self._prepare(names, fed)
        feeds = _to_tensors(feed_dict, feed_types) if feed_dict else None
        # Python runs signal handlers after a call but not after a subscript, so no Ctrl-C comes
        # between the step's end and this return. Nothing may be put between them.
        return self._native[plan, feeds, timeout, keys]

    def snapshot(self) -> bytes:
        """The state of the whole pipeline, taken while its runners pause for a moment."""
        return self._native.snapshot()

    def restore(self, state: bytes) -> None:
        """Takes up a snapshot of the same graph. Call it before `start_queue_runners`."""
        self._native.restore(state if isinstance(state, bytes) else bytes(memoryview(state)))

    def reset_container(self, container: str = "") -> None:
        """Destroys the queues, readers and variables in a container; "" is the default one."""
        self._native.reset(container)

    def stats(self) -> dict[str, Any]:
        """Figures for each of the "queues" and "runners", and the name of the "bottleneck"."""
        return self._native.stats()

    def close(self) -> None:
        """Cancels the runs under way, stops the runners and frees all state."""
        self._native.close()

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("a Session cannot be pickled; pass on its snapshot() instead")

    def _prepare(self, fetches: tuple[str, ...], feeds: tuple[str, ...]) -> tuple[int, list[int]]:
        for name in fetches + feeds:
            if not isinstance(name, str):
                raise TypeError(f"expected a name such as 'batch:0', found {type(name).__name__}")
        return self._plans.setdefault((fetches, feeds), self._native.prepare(fetches, feeds))
