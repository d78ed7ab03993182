"""The eight loaders, and mixes of them."""

from __future__ import annotations

import codecs
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

from feedline import _native
from feedline._features import TYPE_NUMBERS, Column, Features, Request, encode_name, to_requests
from feedline._loader import Loader, MappedLoader, arranger
from feedline._options import (
    Files,
    Options,
    Path,
    integer,
    native_options,
    signed_seed,
    thread_count,
)
from feedline._orders import Shuffle

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Unpack

# From each name to an array or a Ragged.
Columns: TypeAlias = dict[str, Any]
_Batch = TypeVar("_Batch")


def _by_name(columns: Columns, _: Columns) -> Columns:
    return columns


def _both(context: Columns, feature_lists: Columns) -> tuple[Columns, Columns]:
    return context, feature_lists


def _alone(columns: Columns, _: Columns) -> Any:
    return columns.popitem()[1]


def _overridden(
    features: Features | None, overrides: Mapping[str, Any] | None, plain_float: str
) -> list[Request]:
    requests = to_requests(features, plain_float)
    for request in to_requests(overrides, plain_float):
        if all(request.name != each.name for each in requests):
            name = request.name.decode("utf-8", "surrogateescape")
            raise ValueError(f"overrides has {name!r}, which is not among the features to read")
        requests = [request if each.name == request.name else each for each in requests]
    return requests


def _schema(schema: Path | None) -> dict[str, bytes]:
    is_text = isinstance(schema, str) and re.search(
        r"^\s*feature\s*:?\s*\{\s", schema, re.MULTILINE
    )
    if isinstance(schema, str) and is_text:
        return {"schema_text": schema.encode("utf-8", "surrogateescape")}
    return {} if schema is None else {"schema": os.fsencode(schema)}


def _selection(
    features: Features | None,
    schema: Path | None,
    overrides: Mapping[str, Any] | None,
    environment: str | None,
    infer_bytes: int | None,
    feature_lists: Features | None = None,
    list_overrides: Mapping[str, Any] | None = None,
    plain_float: str = "float32",
) -> dict[str, Any]:
    chosen = features is not None or feature_lists is not None
    requests, list_requests = (
        _overridden(names, declared, plain_float) if chosen else to_requests(declared, plain_float)
        for names, declared in [(features, overrides), (feature_lists, list_overrides)]
    )
    if chosen and not requests and not list_requests:
        raise ValueError("features is empty; leave it out to read every feature")
    if not isinstance(environment, str | None):
        raise TypeError(f"environment must be a name such as 'SERVING', found {environment!r}")
    return _schema(schema) | {
        "features": requests,
        "feature_lists": list_requests,
        "keep_others": not chosen,
        "environment": None if environment is None else encode_name(environment),
        "infer_bytes": None if infer_bytes is None else integer("infer_bytes", infer_bytes, 1),
    }


def read_examples(
    files: Files,
    features: Features | None = None,
    schema: Path | None = None,
    batch_size: int = 256,
    shuffle: Shuffle = 0,
    seed: int | None = None,
    epochs: int | None = 1,
    shard: tuple[int, int] | None = None,
    compression: str | None = "auto",
    drop_remainder: bool = False,
    on_damage: Literal["raise", "skip"] = "raise",
    threads: int | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    environment: str | None = None,
    infer_bytes: int | None = None,
    max_skipped: int | None = None,
    storage_options: Mapping[str, Any] | None = None,
    interleave: int | None = None,
    cache: Path | None = None,
    cache_bytes: int | None = None,
    index: bool | None = None,
    select: Any = None,
    strands: int | None = None,
) -> Loader[Columns]:
    """Batches of tf.train.Examples, as a dict of arrays and, where lengths vary, of Ragged.

    Args:
        files: A name or a list of names. One that exists is literal, and a folder stands for the
            data files below it. Any other is a pattern, in which `**` crosses folders.
        features: The names to read, or a dict from them to a Feature, an Image or a dtype.
            The default is all.
        schema: The path or the text of a tf.metadata Schema, such as another loader's `schema`.
            Without one, what is not declared is inferred.
        batch_size: Records in a batch. Batches run on from one epoch into the next.
        shuffle: The size of the shuffle pool, in records. With 0, records come in file order.
            "global", "blocks" and True, which chooses between them, shuffle all the records, and
            make the loader indexed.
        seed: One seed gives one order, whatever `threads` is.
        epochs: Passes over the files, or None for no end.
        shard: (index, count). The shards of the same files hold each record exactly once.
        compression: "auto", which goes by content, "gzip", "zlib", "snappy" or None.
        drop_remainder: Leave out a short last batch.
        on_damage: "skip" passes over damaged ranges of a file, counts them and warns.
        threads: The default is one a core.
        overrides: Declares some features, as `features` does, and still reads all the others.
        environment: One of the schema's, such as "SERVING". Features outside it are not read.
        infer_bytes: Inference looks at all of the data up to this size, and otherwise at a third
            as much, spread over it. The default is 384 MiB, and 48 MiB for URLs.
        max_skipped: How many damaged ranges may be skipped before that is an error. None and -1
            mean any number.
        storage_options: For fsspec, which reads the files that are named by URL.
        interleave: So many files take turns, a record each, and are read side by side.
        cache: A local folder that keeps what is fetched from stores.
        cache_bytes: The most that the folder may hold.
        index: True makes the loader indexed: it has a length, shards of equal steps, and a small
            state that resumes on any number of shards. A pool size then means True.
        select: A mask or row numbers, in file order. It makes the loader indexed.
        strands: For "blocks", how many runs are open. It is best a multiple of the shards.
    """
    options = native_options(
        files,
        batch_size,
        shuffle,
        seed,
        epochs,
        shard,
        compression,
        drop_remainder,
        on_damage,
        threads,
        max_skipped,
        storage_options,
        interleave,
        cache,
        cache_bytes,
        index,
        select,
        strands,
    )
    selection = _selection(features, schema, overrides, environment, infer_bytes)
    return Loader("examples", options | selection, _by_name)


def read_sequence_examples(
    files: Files,
    features: Features | None = None,
    schema: Path | None = None,
    *,
    feature_lists: Features | None = None,
    overrides: Mapping[str, Any] | None = None,
    list_overrides: Mapping[str, Any] | None = None,
    environment: str | None = None,
    infer_bytes: int | None = None,
    **options: Unpack[Options],
) -> Loader[tuple[Columns, Columns]]:
    """Batches of tf.train.SequenceExamples, as `(context, feature_lists)`.

    `features` and `overrides` are for the context. Each feature list is a Ragged of frames.
    """
    selection = _selection(
        features, schema, overrides, environment, infer_bytes, feature_lists, list_overrides
    )
    return Loader("sequence_examples", native_options(files, **options) | selection, _both)


def parse_examples(
    records: Iterable[bytes],
    features: Features | None = None,
    schema: Path | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    environment: str | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> Columns:
    """The batch that `read_examples` would give of a file that held just these records.

    What is not declared is inferred from them alone, so declare the features if the results of
    several calls are to be alike. `seed` and `threads` are for images.
    """
    from feedline._feeds import BYTES_OR_STR, to_tensor

    if isinstance(records, BYTES_OR_STR):
        raise TypeError("expected a list of serialized Examples; put a single one in a list")
    listed = list(records)
    for row, record in enumerate(listed):
        if not isinstance(record, bytes | bytearray | memoryview):
            raise TypeError(f"record {row}: expected bytes, found {type(record).__name__}")
    options = _selection(features, schema, overrides, environment, None)
    columns, arrays = _native.parse_examples(
        to_tensor("records", listed, TYPE_NUMBERS["bytes"]),
        options | {"seed": signed_seed(seed), "threads": thread_count(threads)},
        lambda message: warnings.warn(message, stacklevel=3),
    )
    return arranger([Column(*each) for each in columns], _by_name)(arrays)


def _character(name: str, value: str | None) -> str | None:
    if value is not None and not (isinstance(value, str) and len(value) == 1 and value.isascii()):
        raise ValueError(f"{name} must be one ASCII character, found {value!r}")
    return value


_SPELLINGS = {"-LE": "LE", "-BE": "BE", "MAC-ROMAN": "MACINTOSH", "ISO2022": "ISO-2022"}


def _iconv_name(encoding: str | None) -> str | None:
    if encoding is None:
        return None
    name = codecs.lookup(encoding).name.upper().removesuffix("-SIG").replace("_", "-")
    for python, iconv in _SPELLINGS.items():
        name = name.replace(python, iconv)
    return name


def read_csv(
    files: Files,
    features: Features | None = None,
    schema: Path | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    environment: str | None = None,
    infer_bytes: int | None = None,
    delimiter: str | None = None,
    quote: str | None = "auto",
    escape: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip_lines: int | None = None,
    names: Iterable[str] | None = None,
    **options: Unpack[Options],
) -> Loader[Columns]:
    """Batches of CSV rows, as a dict of columns by header name. Strings are UTF-8 bytes.

    Inferred columns are int64, float64 with NaN for a missing value, or bytes. What is left as None
    is found out from the files.

    Args:
        delimiter: Found among comma, semicolon, tab and bar.
        quote: The character that encloses cells, or None if there is none. "auto" is '"', with a
            check that no stray one joins rows.
        escape: The character, such as a backslash, that makes plain text of a quote, delimiter,
            line break or escape after it. By default there is none.
        decimal: "." or ",", for all the files.
        encoding: For a file with no byte-order mark. The default is UTF-8.
        skip_lines: How many lines come before the header, or before the data if there are `names`.
        names: The columns of files that have no header.
    """
    csv = {
        "delimiter": _character("delimiter", delimiter),
        "quote": None if quote == "auto" else _character("quote", quote or "\0"),
        "escape": _character("escape", escape or None),
        "decimal": _character("decimal", decimal),
        "encoding": _iconv_name(encoding),
        "skip_lines": None if skip_lines is None else integer("skip_lines", skip_lines, 0),
        "names": [] if names is None else [encode_name(name) for name in names],
    }
    selection = _selection(
        features, schema, overrides, environment, infer_bytes, plain_float="float64"
    )
    return Loader("csv", native_options(files, **options) | selection | csv, _by_name)


def read_records(files: Files, **options: Unpack[Options]) -> Loader[NDArray[Any]]:
    """Batches of TFRecord payloads, as an object array of bytes."""
    return Loader("records", native_options(files, **options), _alone)


def read_lines(
    files: Files, header_lines: int = 0, **options: Unpack[Options]
) -> Loader[NDArray[Any]]:
    """Batches of lines without their LF or CRLF, as an object array of bytes.

    In a file that has no LF, lines end in CR.
    """
    own = {"header_lines": integer("header_lines", header_lines, 0)}
    return Loader("lines", native_options(files, **options) | own, _alone)


def read_fixed_length(
    files: Files,
    record_bytes: int,
    header_bytes: int = 0,
    footer_bytes: int = 0,
    **options: Unpack[Options],
) -> Loader[NDArray[Any]]:
    """Batches of records, as a uint8 array with a row for each. A partial record is an error."""
    own = {
        "record_bytes": integer("record_bytes", record_bytes, 1),
        "header_bytes": integer("header_bytes", header_bytes, 0),
        "footer_bytes": integer("footer_bytes", footer_bytes, 0),
    }
    return Loader("fixed_length", native_options(files, **options) | own, _alone)


def read_files(files: Files, **options: Unpack[Options]) -> Loader[Columns]:
    """Batches of whole files, as the columns "path" and "contents".

    The contents are what the file holds, unless `compression` names a way to unpack it.
    """
    return Loader("files", native_options(files, **options), _by_name)


def read_lmdb(files: Files, **options: Unpack[Options]) -> Loader[Columns]:
    """Batches of LMDB entries, as the columns "key" and "value". A name may be the folder."""
    return Loader("lmdb", native_options(files, **options), _by_name)


def mix(
    loaders: Iterable[Loader[_Batch]],
    weights: Iterable[float],
    batch_size: int = 256,
    shard: tuple[int, int] | None = None,
    *,
    threads: int | None = None,
) -> Loader[_Batch]:
    """An endless indexed loader over indexed ones that have the same columns and no shard.

    At every point each has had its share, to within 3 records. Each goes through its own sequence
    from the start, epoch after epoch. A state may be loaded with other weights: each source then
    goes on where it was.
    """
    parts = [loaders] if isinstance(loaders, Loader) else list(loaders)
    if isinstance(loaders, Loader | Mapping) or not all(isinstance(p, Loader) for p in parts):
        raise TypeError("loaders must be a list of what the read_* functions give")
    if any(isinstance(part, MappedLoader) for part in parts):
        raise TypeError("a mix takes records, not mapped batches; map the mix instead")
    own = {"loaders": parts, "weights": [float(weight) for weight in weights]}
    options = native_options([], batch_size, shard=shard, threads=threads) | own
    return Loader("mix", options, parts[0]._form if parts else _alone)
