"""The splittable DoFn.

A file is cut into blocks of equal size, and a restriction owns the blocks that start in it. The
first frame of each block is found beforehand, once for all workers. Each block is claimed and then
read as a byte range, so any split of the offsets gives each record once.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import apache_beam as beam
from apache_beam.io.restriction_trackers import OffsetRange, OffsetRestrictionTracker
from apache_beam.metrics import Metrics
from apache_beam.utils.shared import Shared

from feedline import _native
from feedline._loader import Loader
from feedline._options import native_options
from feedline._readers import read_records
from feedline.beam._storage import BeamStorage

# A block is the least that a runner can move elsewhere.
_LARGEST_BLOCK = 16 << 20
_BLOCKS_IN_A_SPLIT = 4
_BLOCKS_IN_A_SECTION = 256  # Every split of a section carries the starts of all of them.
_NO_END = 2**64 - 1


class Section(NamedTuple):
    """Blocks that follow each other in one file."""

    path: str
    begin: int
    end: int
    block_bytes: int
    # The first frame of each block and of the one after them. Empty for a file that stays whole.
    starts: list[int]


def list_files(patterns: list[str]) -> Iterator[tuple[str, int]]:
    """Each size is at least 1, so that an empty file too has a block."""
    storage = BeamStorage()
    options: Any = {"storage_options": storage}
    with read_records(patterns, **options) as loader:
        paths = loader.files
    for path in paths:
        yield path, storage.describe(os.fsencode(path)).size or 1


def cut_file(file: tuple[str, int], compression: str, split_bytes: int) -> Iterator[Section]:
    path, size = file
    block_bytes = max(1, min(_LARGEST_BLOCK, split_bytes // _BLOCKS_IN_A_SPLIT))
    given: Any = {"compression": compression, "storage_options": BeamStorage()}
    options = native_options(path, **given)
    starts = _native.block_starts(options, block_bytes) if size > block_bytes else []
    if not starts:
        yield Section(path, 0, size, size, [])
    for first in range(0, len(starts) - 1, _BLOCKS_IN_A_SECTION):
        last = first + _BLOCKS_IN_A_SECTION
        end = min(last * block_bytes, starts[-1])
        yield Section(path, first * block_bytes, end, block_bytes, starts[first : last + 1])


def _count_rows(batch: Any) -> int:
    if isinstance(batch, tuple):
        return max(map(_count_rows, batch))
    if isinstance(batch, dict):
        return next(map(_count_rows, batch.values()), 0)
    return len(batch)


class _Offsets(beam.RestrictionProvider):  # type: ignore[misc, unused-ignore]
    def __init__(self, split_bytes: int) -> None:
        self._split_bytes = split_bytes

    def initial_restriction(self, element: Section) -> OffsetRange:
        return OffsetRange(element.begin, element.end)

    def create_tracker(self, restriction: OffsetRange) -> OffsetRestrictionTracker:
        return OffsetRestrictionTracker(restriction)

    def restriction_size(self, element: Section, restriction: OffsetRange) -> int:
        return int(restriction.size())

    def split(self, element: Section, restriction: OffsetRange) -> Iterator[OffsetRange]:
        step = max(1, self._split_bytes // element.block_bytes) * element.block_bytes
        for begin in range(restriction.start, restriction.stop, step):
            yield OffsetRange(begin, min(begin + step, restriction.stop))


class ReadBlocks(beam.DoFn, _Offsets):  # type: ignore[misc, unused-ignore]
    """`open_loader(path)` is called once a process, and its loader lends its columns to all blocks.

    `elements` gives the outputs for one batch.
    """

    def __init__(
        self,
        open_loader: Callable[[str], Loader[Any]],
        elements: Callable[[Any], Iterable[Any]],
        split_bytes: int,
    ) -> None:
        beam.DoFn.__init__(self)
        _Offsets.__init__(self, split_bytes)
        self._open_loader, self._elements = open_loader, elements
        self._shared = Shared()
        self._loader: Loader[Any] | None = None
        self._records = Metrics.counter("feedline", "records")
        self._bytes = Metrics.counter("feedline", "bytes")
        self._skipped = Metrics.counter("feedline", "skipped_ranges")

    def process(self, file: Section, tracker: Any = beam.DoFn.RestrictionParam()) -> Any:  # noqa: B008
        if self._loader is None:
            self._loader = self._shared.acquire(lambda: self._open_loader(file.path))
        begin = -(-tracker.current_restriction().start // file.block_bytes) * file.block_bytes
        while tracker.try_claim(begin):
            end = min(begin + file.block_bytes, file.end)
            block = (begin - file.begin) // file.block_bytes
            first, last = file.starts[block : block + 2] or (0, _NO_END)
            with self._loader._for_range(file.path, first, last, bool(file.starts)) as part:
                for batch in part:
                    self._records.inc(_count_rows(batch))
                    yield from self._elements(batch)
                self._skipped.inc(part.skipped)
            self._bytes.inc(end - begin)
            begin += file.block_bytes
