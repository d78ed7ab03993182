"""The three sources."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal, TypedDict

import apache_beam as beam
from typing_extensions import Unpack

from feedline._features import Features
from feedline._loader import Loader
from feedline._options import Files, Path, integer, native_options
from feedline._readers import read_examples, read_records, read_sequence_examples
from feedline._tables import to_arrow
from feedline.beam._splitting import ReadBlocks, cut_file, list_files
from feedline.beam._storage import BeamStorage

_SPLIT_BYTES = 64 << 20
_BATCH_SIZE = 1024


class _Options(TypedDict, total=False):
    compression: str | None
    on_damage: Literal["raise", "skip"]
    max_skipped: int | None


def _open_loader(
    read: Callable[..., Loader[Any]], sampled: list[str], options: dict[str, Any], path: str
) -> Loader[Any]:
    # A runner has a worker for each core, so more threads would only compete.
    return read(sampled or [path], threads=1, storage_options=BeamStorage(), **options)


def _each_record(batch: Any) -> Any:
    return batch.tolist()


def _as_numpy(batch: Any) -> list[Any]:
    return [batch]


def _as_arrow(batch: Any) -> list[Any]:
    return [tuple(map(to_arrow, batch)) if isinstance(batch, tuple) else to_arrow(batch)]


def _all_declared(*selections: Features | None) -> bool:
    given = [selection for selection in selections if selection is not None]
    return bool(given) and all(
        isinstance(selection, Mapping) and all(each is not None for each in selection.values())
        for selection in given
    )


class _Read(beam.PTransform):  # type: ignore[misc, type-arg, unused-ignore]
    def __init__(
        self,
        pattern: Files,
        split_bytes: int,
        read: Callable[..., Loader[Any]],
        elements: Callable[[Any], Iterable[Any]],
        options: _Options,
        *,
        batch_size: int = _BATCH_SIZE,
        infers: bool = False,
        **columns: Any,
    ) -> None:
        super().__init__()
        if unknown := sorted(options.keys() - _Options.__annotations__.keys()):
            raise TypeError(f"{type(self).__name__} has no option {unknown[0]!r}")
        checked = native_options(pattern, batch_size, **options)
        self._patterns = [os.fsdecode(name) for name in checked["files"]]
        self._compression = checked["compression"]
        self._split_bytes = integer("split_bytes", split_bytes, 1)
        # Every worker infers from the same sample of all the files, and so gets the same columns.
        sampled = self._patterns if infers else []
        settings = {**options, **columns, "batch_size": batch_size}
        self._read_blocks = ReadBlocks(
            partial(_open_loader, read, sampled, settings), elements, self._split_bytes
        )

    def expand(self, pipeline: Any) -> Any:
        return (
            pipeline
            | "Patterns" >> beam.Create([self._patterns])
            | "List" >> beam.FlatMap(list_files)
            | "Spread" >> beam.Reshuffle()
            | "Cut" >> beam.FlatMap(cut_file, self._compression, self._split_bytes)
            | "Read" >> beam.ParDo(self._read_blocks)
        )


class ReadRecords(_Read):
    """The payload of each record of TFRecord files, as `bytes`.

    Args:
        pattern: A name or pattern, or a list of them, in any of Beam's file systems.
        split_bytes: How much of a plain file one worker is given at first. A runner may split that
            further while it is being read. A compressed file stays whole.
        **options: `compression`, `on_damage` and `max_skipped`, as for `feedline.read_examples`.
            `max_skipped` holds for each block of up to 16 MiB.
    """

    def __init__(
        self, pattern: Files, split_bytes: int = _SPLIT_BYTES, **options: Unpack[_Options]
    ) -> None:
        super().__init__(pattern, split_bytes, read_records, _each_record, options)

    def expand(self, pipeline: Any) -> Any:
        records = super().expand(pipeline)
        records.element_type = bytes
        return records


class ReadExamples(_Read):
    """Batches of tf.train.Examples, as `feedline.read_examples` gives them.

    The last batch of each block is short. With `arrow`, a batch is a `pyarrow.RecordBatch`. The
    other arguments are those of `ReadRecords` and `feedline.read_examples`.
    """

    def __init__(
        self,
        pattern: Files,
        features: Features | None = None,
        schema: Path | None = None,
        batch_size: int = _BATCH_SIZE,
        *,
        split_bytes: int = _SPLIT_BYTES,
        arrow: bool = False,
        overrides: Mapping[str, Any] | None = None,
        environment: str | None = None,
        infer_bytes: int | None = None,
        **options: Unpack[_Options],
    ) -> None:
        super().__init__(
            pattern,
            split_bytes,
            read_examples,
            _as_arrow if arrow else _as_numpy,
            options,
            batch_size=batch_size,
            infers=schema is None and not _all_declared(features),
            features=features,
            schema=schema,
            environment=environment,
            infer_bytes=infer_bytes,
            overrides=overrides,
        )


class ReadSequenceExamples(_Read):
    """Batches of tf.train.SequenceExamples, as `(context, feature_lists)`. See `ReadExamples`."""

    def __init__(
        self,
        pattern: Files,
        features: Features | None = None,
        schema: Path | None = None,
        batch_size: int = _BATCH_SIZE,
        *,
        split_bytes: int = _SPLIT_BYTES,
        arrow: bool = False,
        feature_lists: Features | None = None,
        overrides: Mapping[str, Any] | None = None,
        list_overrides: Mapping[str, Any] | None = None,
        environment: str | None = None,
        infer_bytes: int | None = None,
        **options: Unpack[_Options],
    ) -> None:
        super().__init__(
            pattern,
            split_bytes,
            read_sequence_examples,
            _as_arrow if arrow else _as_numpy,
            options,
            batch_size=batch_size,
            infers=schema is None and not _all_declared(features, feature_lists),
            features=features,
            schema=schema,
            environment=environment,
            infer_bytes=infer_bytes,
            feature_lists=feature_lists,
            overrides=overrides,
            list_overrides=list_overrides,
        )
