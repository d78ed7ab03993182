"""The sink. Each attempt writes a file of its own, and only those that Beam keeps get a name."""

from __future__ import annotations

import contextlib
import os
import random
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.transforms.window import GlobalWindows

from feedline import _native
from feedline._options import Path
from feedline._writable import parts_of
from feedline._writing import finish, schema_path, writer_options
from feedline.beam._storage import BeamStorage

# In a file's name, it leaves the number of shards to the runner.
_ANY_COUNT = re.compile(r"@\*(?=[^/]*$)")


class _Written(NamedTuple):
    shard: int
    path: str
    summary: tuple[Any, ...]


class _Target(NamedTuple):
    path: str
    compression: str | None
    features: Mapping[str, Any] | None
    schema: str

    def names(self, count: int = 1) -> list[str]:
        path = _ANY_COUNT.sub(f"@{count}", self.path)
        return [os.fsdecode(name) for name in _native.files_named_by(os.fsencode(path))]

    def new_folder(self, _: None) -> str:
        folder, slash, _name = self.path.rpartition("/")
        return f"{folder}{slash}.feedline-{uuid.uuid4().hex}/"

    def open(self, folder: str) -> _native.ExampleWriter:
        # It ends as the final name does, which tells the compression.
        path = f"{folder}{uuid.uuid4().hex}{os.path.splitext(self.names()[0])[1]}"
        options = writer_options(self.compression, self.features)
        return _native.ExampleWriter(
            os.fsencode(path), options | {"threads": 1, "storage": BeamStorage()}
        )


def _close(writer: _native.ExampleWriter, shard: int) -> _Written:
    return _Written(shard, finish(writer)[0], writer.summary())


class _WriteBundles(beam.DoFn):  # type: ignore[misc, unused-ignore]
    def __init__(self, target: _Target) -> None:
        self._target = target

    def start_bundle(self) -> None:
        self._writer: _native.ExampleWriter | None = None

    def process(self, table: Any, folder: str) -> Iterable[Any]:
        self._writer = self._writer or self._target.open(folder)
        self._writer.write(*parts_of(table))
        return ()

    def finish_bundle(self) -> Iterator[Any]:
        writer, self._writer = self._writer, None
        if writer is not None:
            yield GlobalWindows.windowed_value(_close(writer, 0))


class _Deal(beam.DoFn):  # type: ignore[misc, unused-ignore]
    def __init__(self, shards: int) -> None:
        self._shards = shards

    def start_bundle(self) -> None:
        self._next = random.randrange(self._shards)

    def process(self, table: Any) -> Iterator[tuple[int, Any]]:
        self._next = (self._next + 1) % self._shards
        yield self._next, table


def _write_shard(group: tuple[int, Iterable[Any]], target: _Target, folder: str) -> _Written:
    writer = target.open(folder)
    for table in group[1]:
        writer.write(*parts_of(table))
    return _close(writer, group[0])


def _publish(folder: str, target: _Target, parts: list[_Written]) -> list[str]:
    """A second attempt finishes what the first has begun."""
    parts = sorted(parts)
    names = target.names(max(len(parts), 1))
    if not _ANY_COUNT.search(target.path):
        shards = {part.shard: part.path for part in parts}
    else:
        shards = {number: part.path for number, part in enumerate(parts)}
    # It also refuses shards that disagree on a type.
    schema = _native.schema_of([part.summary for part in parts])
    storage, moves = BeamStorage(), []
    for number, name in enumerate(names):
        path = shards.get(number) or _close(target.open(folder), number).path
        if FileSystems.exists(path) or not FileSystems.exists(name):
            moves.append((path, name))
    if target.schema:
        with storage.create(folder + "schema") as file:
            file.write(schema)
        moves.append((folder + "schema", target.schema))
    if moves:
        FileSystems.rename(*map(list, zip(*moves, strict=True)))
    # With the slash, Beam deletes what the folder holds. An object store has no folder besides.
    for each in folder, folder.rstrip("/"):
        with contextlib.suppress(Exception):
            FileSystems.delete([each])
    return names


class WriteExamples(beam.PTransform):  # type: ignore[misc, type-arg, unused-ignore]
    """Writes a bounded collection of tables as TFRecord files, and gives the names of those.

    Each element is a table as `feedline.write_examples` takes it, such as a batch of
    `ReadExamples`. A bundle that is retried is written once.

    Args:
        path: In any of Beam's file systems. "part@*.tfrecord" gives a shard for each bundle.
            "part@4.tfrecord" gives four, and a plain name one file, both through a shuffle.
        compression: As for `feedline.write_examples`, and so are `schema` and `features`.
    """

    def __init__(
        self,
        path: Path,
        compression: str | None = "auto",
        schema: Path | bool | None = None,
        *,
        features: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        writer_options(compression, features)
        schema_name = os.fsdecode(schema_path(schema, path))
        self._target = _Target(os.fsdecode(path), compression, features, schema_name)
        self._shards = len(self._target.names())

    def expand(self, tables: Any) -> Any:
        if not tables.is_bounded:
            raise ValueError("WriteExamples needs a bounded collection")
        target = self._target
        folder = (
            tables.pipeline | "Start" >> beam.Create([None]) | "Name" >> beam.Map(target.new_folder)
        )
        folder |= "Keep" >> beam.Reshuffle()
        in_folder = beam.pvalue.AsSingleton(folder)
        tables |= "Window" >> beam.WindowInto(GlobalWindows())
        if _ANY_COUNT.search(target.path):
            parts = tables | "Write" >> beam.ParDo(_WriteBundles(target), in_folder)
        else:
            parts = (
                tables
                | "Deal" >> beam.ParDo(_Deal(self._shards))
                | "Group" >> beam.GroupByKey()
                | "Write" >> beam.Map(_write_shard, target, in_folder)
            )
        return folder | "Publish" >> beam.FlatMap(_publish, target, beam.pvalue.AsList(parts))
