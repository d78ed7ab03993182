"""Writing tables as TFRecord files of Examples."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from feedline import _native
from feedline._features import Image, to_requests
from feedline._fsspec import storage_for
from feedline._loader import Loader
from feedline._options import Path, thread_count


def writer_options(compression: str | None, features: Mapping[str, Any] | None) -> dict[str, Any]:
    """Checks them, and gives them the form that the extension takes."""
    if not isinstance(compression, str | None):
        raise TypeError(f"compression must be a name such as 'gzip', found {compression!r}")
    if not isinstance(features, Mapping | None):
        raise TypeError("features must be a dict such as {'price': 'float32'}")
    if any(isinstance(each, Image) for each in (features or {}).values()):
        raise TypeError("images are written as the bytes of their files, and need no declaration")
    return {"compression": compression or "", "features": to_requests(features, "float32")}


def schema_path(schema: Path | bool | None, path: Path) -> bytes:
    """Empty if none is wanted."""
    if isinstance(schema, bool | None):
        return os.path.join(os.path.dirname(os.fsencode(path)), b"schema.pbtxt") if schema else b""
    return os.fsencode(schema)


def finish(writer: _native.ExampleWriter) -> list[str]:
    names, messages = writer.close()
    for message in messages:
        warnings.warn(message, stacklevel=3)
    return [os.fsdecode(name) for name in names]


def write_examples(
    columns: Any,
    path: Path,
    compression: str | None = "auto",
    schema: Path | bool | None = None,
    *,
    features: Mapping[str, Any] | None = None,
    index: bool = False,
    threads: int | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> list[str]:
    """Writes an Example for each row, and returns the names of the files.

    No file gets its name unless all were written. A null is an absent feature. A value that an
    Example cannot hold as it is, such as the float64 0.1, is an error.

    Args:
        columns: A dict of arrays, lists and Ragged; a pandas table; anything with Arrow's C stream
            interface; or an iterable of those, such as a loader. A tuple of two tables is the
            context and the feature lists of SequenceExamples.
        path: A name or a URL. "part@4.tfrecord" stands for four shards.
        compression: "gzip", "zlib" or None. "auto" goes by the name's ending, as in ".gz".
        schema: Where to write a tf.metadata Schema of the records. True is "schema.pbtxt" beside
            them.
        features: For some columns: a type to convert to, such as "float32", or a Feature with an
            encoding, such as `Feature("float64", encoding="raw")`.
        index: Also writes an index beside each file, as `feedline index` does.
        threads: The default is one a core.
        storage_options: For fsspec, which writes the files that are named by URL.
    """
    from feedline._writable import count_rows, is_pair, is_table, parts_of

    options = writer_options(compression, features) | {
        "schema": schema_path(schema, path),
        "index": bool(index),
        "threads": thread_count(threads),
        "storage": storage_for(storage_options),
    }
    if isinstance(columns, Loader) and columns._is_endless:
        raise ValueError("this loader has no end; give it epochs, or take some of its batches")
    is_one = not isinstance(columns, Loader) and (is_table(columns) or is_pair(columns))
    if is_one or isinstance(columns, str | bytes) or not isinstance(columns, Iterable):
        whole = parts_of(columns)
        options["rows"], tables = count_rows(*whole), iter([whole])
    else:
        tables = map(parts_of, columns)
    writer = _native.ExampleWriter(os.fsencode(os.path.expanduser(path)), options)
    try:
        for parts in tables:
            writer.write(*parts)
        return finish(writer)
    finally:
        writer.discard()
