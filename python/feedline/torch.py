"""Loaders as a PyTorch IterableDataset.

dataset = feedline.torch.Dataset("train-*.tfrecord", batch_size=256, shuffle=True, seed=0)
for batch in torch.utils.data.DataLoader(dataset, batch_size=None):
    ...
"""

from __future__ import annotations

import os
import secrets
import stat
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.distributed
import torch.utils.data

from feedline import _accelerate, _native
from feedline._loader import INDEXED_STATE_KEY, Loader
from feedline._options import Files, integer, names_of
from feedline._ragged import Ragged
from feedline._readers import read_examples
from feedline._torch_loops import MOST_EPOCHS, Loops, in_worker, worker_place

__all__ = ["Dataset", "to_torch"]

_State = Mapping[str, Any]


def to_torch(batch: Any) -> Any:
    """The batch with its numeric arrays as tensors that share their memory. Strings stay as is."""
    if isinstance(batch, np.ndarray):
        return batch if batch.dtype == object else torch.from_numpy(batch)
    if isinstance(batch, dict):
        return {name: to_torch(column) for name, column in batch.items()}
    if isinstance(batch, Ragged):
        return batch._of_rows(slice(None), to_torch(batch.values), to_torch(batch.row_splits))
    return tuple(map(to_torch, batch)) if isinstance(batch, tuple) else batch


def _distributed_shard() -> tuple[int, int] | None:
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return torch.distributed.get_rank(), torch.distributed.get_world_size()
    return None


def _is_pipe(name: Any) -> bool:
    if not os.path.exists(name):
        return os.fsdecode(name) == "-"
    return stat.S_IFMT(os.stat(name).st_mode) not in (stat.S_IFREG, stat.S_IFDIR)


def _states_in(state: Any) -> list[_State]:
    """A dataset's state itself, or those that a StatefulDataLoader has collected."""
    if not isinstance(state, Mapping):
        return []
    if {"epoch", "step"} <= state.keys():
        return [state]
    return [found for value in state.values() for found in _states_in(value)]


@dataclass
class _Loop:
    """This process's part of a loop."""

    number: int
    epoch: int
    loader: Loader[Any]
    batches: _native.Batches[Any]
    first_step: int
    steps_a_batch: int = 1
    process: int = field(default_factory=os.getpid)

    def state(self) -> dict[str, Any]:
        step = self.first_step + self.batches.delivered * self.steps_a_batch
        return {"epoch": self.epoch, "step": step, **self.loader.state_dict()}


class Dataset(torch.utils.data.IterableDataset):  # type: ignore[misc, type-arg, unused-ignore]
    """Yields whole batches of tensors, so give the DataLoader `batch_size=None`.

    Each distributed rank reads its own shard, and takes `len()` steps. The order does not depend on
    the number of DataLoader workers. That needs an index, which a pipe and `index=False` go
    without: there each worker of each rank has a shard, and shards differ in length.

    Args:
        files: As for the loaders.
        reader: One of the `feedline.read_*` functions.
        steps: The number of batches in a loop. Each loop goes on where the one before ended.
        shard: (index, count) in place of the rank and the world size. (0, 1) reads everything.
        **options: For `reader`.
    """

    def __init__(
        self,
        files: Files,
        reader: Callable[..., Loader[Any]] = read_examples,
        *,
        steps: int | None = None,
        shard: tuple[int, int] | None = None,
        **options: Any,
    ) -> None:
        if steps is not None:
            steps = integer("steps", steps, 0)
            if options.setdefault("epochs", None) is not None:
                raise ValueError("give steps or epochs, not both")
        names = names_of(files)
        if options.get("index") is None:
            options["index"] = not any(map(_is_pipe, names))
        # Mistakes show here and not in a worker, and all workers get the same list of files.
        with reader(names, shard=shard, **options) as probe:
            self._files = probe.files
            try:
                self._length: int | str = len(probe)
            except TypeError as error:
                self._length = f"{error}; or give the dataset `steps`"
        self._reader, self._steps, self._shard, self._options = reader, steps, shard, options
        self._rank: tuple[int, int] | None = None  # Where torch.distributed cannot tell.
        self._drawn_seed = secrets.randbits(62)
        self._loops = Loops()
        self._loop: _Loop | None = None
        self._loaded: _State | None = None
        self._loaded_in_worker = False

    def set_epoch(self, epoch: int) -> None:
        """Gives the loops that follow that epoch's order.

        An epoch later than that of a loaded state starts at its beginning.
        """
        self._loops.set_epoch(integer("epoch", epoch, 0, MOST_EPOCHS))

    def __iter__(self) -> Iterator[Any]:
        if self._shard is None and _accelerate.shards_the_caller():
            self._rank = 0, 1
        loops, (turn, workers) = self._loops, worker_place()
        before = self._own_loop()
        if before is not None and self._goes_on_from(before):
            loops.load(before.state() | {"step": 0}, before.number)
        number = loops.begin()
        handed = self._loaded if self._loaded_in_worker else None
        self._loaded_in_worker = False
        if handed is not None and INDEXED_STATE_KEY in handed:
            turn = loops.agree(number, handed)
        elif handed is not None:
            loops.load(handed, number - 1)
        # A StatefulDataLoader that was saved after its loop begins one, drops it and begins again.
        may_be_dropped = handed is not None and not loops.resumes(number)
        self._loop = self._open(number, turn, workers, moves_on=not may_be_dropped)
        return self._loop.batches

    def __len__(self) -> int:
        if self._steps is not None:
            return self._steps
        if isinstance(self._length, str):
            raise TypeError(self._length)
        _, ranks = (self._shard is None and self._place()) or (0, 1)
        return (self._length + (0 if self._options.get("drop_remainder") else ranks - 1)) // ranks

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch that this process has yielded, the same on all ranks.

        With DataLoader workers only the DataLoader knows which batches it has handed on, so ask
        torchdata's StatefulDataLoader.
        """
        loops = self._loops
        if (loop := self._own_loop()) is not None:
            return loop.state()
        if self._loaded is not None and (self._loaded_in_worker or loops.resumes(loops.last + 1)):
            return dict(self._loaded)
        moved = loops.last_was_in_workers and not loops.was_set_after(loops.last)
        if moved and not in_worker():
            raise RuntimeError(
                "DataLoader workers hold this dataset's place. Use num_workers=0, since feedline "
                "has its own threads, or the state_dict() of torchdata's StatefulDataLoader"
            )
        return self._open(loops.last + 1, *worker_place(), moves_on=False).state()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop go on from a saved place, on any number of ranks and workers.

        The state may also be that of a StatefulDataLoader over such a dataset.
        """
        found = _states_in(state)
        if not found or (len(found) > 1 and INDEXED_STATE_KEY not in found[0]):
            raise ValueError("expected the result of a feedline.torch.Dataset's state_dict()")
        state = dict(min(found, key=lambda each: each["step"]))
        integer("the state's epoch", state["epoch"], 0, MOST_EPOCHS)
        integer("the state's step", state["step"], 0)
        if not in_worker():  # There the loop begins at once, and finds what is wrong.
            if INDEXED_STATE_KEY in state:
                self._indexed_loader(0, state).close()
            else:
                self._stream_loader(state["epoch"], state).close()
            self._loops.load(state, self._loops.last)
        self._loaded, self._loaded_in_worker, self._loop = state, in_worker(), None

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker is in no process group, so it is told the rank.
        return vars(self) | {"_loop": None, "_rank": self._rank or _distributed_shard()}

    def _place(self) -> tuple[int, int] | None:
        return self._shard or self._rank or _distributed_shard()

    def _own_loop(self) -> _Loop | None:
        loop = self._loop
        if loop is None or loop.process != os.getpid():
            return None
        return loop if in_worker() or loop.number == self._loops.last else None

    def _goes_on_from(self, loop: _Loop) -> bool:
        """Whether `loop` was one of `steps` that was left early."""
        if self._steps is None or in_worker() or self._loops.was_set_after(loop.number):
            return False
        state = loop.state()
        return INDEXED_STATE_KEY in state and 0 < state["step"] < self._steps

    def _open(self, number: int, turn: int, workers: int, moves_on: bool) -> _Loop:
        """With `moves_on`, the end of this loop may bring on the next epoch."""
        loops = self._loops
        epoch, resumes, saved = loops.epoch_of(number), loops.resumes(number), loops.loaded()
        moves_on &= self._steps is not None or self._options.get("seed") is None
        finish = partial(loops.finish, number, epoch) if moves_on else None
        if saved is None and (resumes or not self._options["index"]):
            state = self._loaded if resumes else None
            if resumes and (state is None or INDEXED_STATE_KEY in state):
                raise RuntimeError("load a state that is not indexed before the workers start")
            loader, step = self._stream_loader(epoch, state), 0 if state is None else state["step"]
            own = None if self._steps is None else len(range(turn, self._steps, workers)[step:])
            return _Loop(number, epoch, loader, loader._loop(to_torch, own), step)

        loader = self._indexed_loader(number, saved)
        step = saved["step"] if saved is not None and resumes else 0
        if self._steps is not None:
            then = (0, 0) if saved is None else (saved["epoch"], saved["step"])
            loader._seek(skip=(epoch - then[0]) * self._steps + step - then[1])
            left = max(self._steps - step, 0)
        else:
            epochs = self._options.get("epochs", 1) or 1
            left = loader._seek(epoch=None if resumes else epoch * epochs)
        loader._seek(skip=turn, every=workers)
        if finish is not None and left == 0:
            finish()
        own = None if left < 0 else len(range(turn, left, workers))
        has_last = (left - 1) % workers == turn
        batches = loader._loop(to_torch, own, finish if has_last else None)
        return _Loop(number, epoch, loader, batches, step + turn, workers)

    def _indexed_loader(self, number: int, state: _State | None) -> Loader[Any]:
        options, shard = dict(self._options), self._place()
        if options.get("shuffle") and options.get("seed") is None:
            if state is not None:
                options["seed"] = state.get("seed")
            elif shard is None:
                options["seed"] = self._drawn_seed + (number if self._steps is None else 0)
        return self._loader(shard or (0, 1), options, state)

    def _stream_loader(self, epoch: int, state: _State | None) -> Loader[Any]:
        (rank, ranks), (worker, workers) = self._place() or (0, 1), worker_place()
        options = self._options | {"index": False}
        if options.get("seed") is not None:
            options["seed"] = (int(options["seed"]) + epoch * 0x9E3779B97F4A7C15) % 2**64
        return self._loader((rank * workers + worker, ranks * workers), options, state)

    def _loader(
        self, shard: tuple[int, int], options: dict[str, Any], state: _State | None
    ) -> Loader[Any]:
        if worker_place()[1] > 1:
            options.setdefault("threads", 1)
        loader = self._reader(self._files, shard=shard, **options)
        if state is not None:
            loader.load_state_dict(state)
        return loader


def _datasets_in(value: Any, depth: int = 6) -> Iterator[Dataset]:
    """Looks inside datasets that wrap others."""
    if isinstance(value, Dataset):
        yield value
    elif isinstance(value, torch.utils.data.IterableDataset):
        yield from _datasets_in(getattr(value, "__dict__", {}), depth)
    elif depth > 0 and isinstance(value, list | tuple | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _datasets_in(inner, depth - 1)


def _take_shard(dataset: Any, shard: tuple[int, int]) -> bool:
    sharded = [each for each in _datasets_in(dataset) if each._shard is None or each._shard[1] > 1]
    for each in sharded if shard[1] > 1 or _distributed_shard() else []:
        each._rank = shard
    return bool(sharded)


_accelerate.leave_sharding_to(_take_shard)
