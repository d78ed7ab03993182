"""Keeps Accelerate from sharding a dataset that shards itself.

It has no hook for that. Left alone, it reads only the first rank's batches and deals those out.
"""

from __future__ import annotations

import functools
import inspect
import math
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any

from torch.utils.data import IterableDataset

from feedline._imports import when_imported

Shard = tuple[int, int]
_MARK = "_feedline_sharded_by_accelerate"


def _shard_of(given: dict[str, Any], state: Any) -> Shard:
    """Ranks that split a model's tensors or its context between them need the same batches."""
    index, count, mesh = map(given.get, ("process_index", "num_processes", "torch_device_mesh"))
    names = [] if mesh is None else mesh.mesh_dim_names
    alike = math.prod(mesh[name].size() for name in ("tp", "cp") if name in names)  # type: ignore[index]
    index = state.process_index if index is None else index
    return index // alike, (count or state.num_processes) // alike


def shards_the_caller() -> bool:
    """Whether the call comes from within a dataset whose batches Accelerate deals out."""
    owners = (
        frame.f_locals.get("self") for frame, _ in traceback.walk_stack(inspect.currentframe())
    )
    return any(isinstance(each, IterableDataset) and _MARK in vars(each) for each in owners)


def leave_sharding_to(take_shard: Callable[[Any, Shard], bool]) -> None:
    """`take_shard(dataset, shard)` says whether a DataLoader's dataset will read just that."""

    def adapt(accelerate: ModuleType) -> None:
        original = accelerate.data_loader.prepare_data_loader

        @functools.wraps(original)
        def prepare_data_loader(*arguments: Any, **keywords: Any) -> Any:
            given = inspect.signature(original).bind(*arguments, **keywords).arguments
            dataset = given["dataloader"].dataset
            shard = _shard_of(given, accelerate.PartialState())
            if take_shard(dataset, shard):
                given |= {"num_processes": 1, "process_index": 0, "dispatch_batches": False}
                given.pop("torch_device_mesh", None)
                given.pop("split_batches", None)
            elif shard[1] > 1 and isinstance(dataset, IterableDataset):
                vars(dataset)[_MARK] = True  # An attribute reaches spawned workers too.
            return original(**given)

        accelerate.data_loader.prepare_data_loader = prepare_data_loader
        accelerate.accelerator.prepare_data_loader = prepare_data_loader

    when_imported("accelerate", adapt)
