"""URLs, through fsspec."""

from __future__ import annotations

import contextlib
import os
import re
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from feedline._storage import Entry, Storage

# What the common stores call the things that change with an object's contents.
_VERSION_KEYS = ("ETag", "etag", "generation", "mtime", "LastModified", "last_modified", "created")


def _entry(details: Mapping[str, Any]) -> Entry:
    if details["type"] == "directory":
        return Entry(None)
    if details.get("size") is None:
        raise NotImplementedError("the store does not tell the file's size")
    version = next((str(details[key]) for key in _VERSION_KEYS if details.get(key)), None)
    return Entry(int(details["size"]), version)


class FsspecStorage(Storage):
    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__()
        self._options = dict(options)
        self._locks: dict[int, threading.Lock] = {}  # By process, for a fork may copy a held one.

    def describe(self, path: str) -> Entry:
        with self._reach(path) as (store, name):
            store.invalidate_cache(name)
            return _entry(store.info(name))

    def match(self, pattern: str) -> dict[str, Entry]:
        with self._reach(pattern) as (store, name):
            store.invalidate_cache()
            matches = store.glob(name, detail=True)
        # A store leaves out parts of a URL, such as the host, so only the matched part is replaced.
        folder = name.rfind("/", 0, len(re.split(r"[*?[]", name)[0])) + 1
        before, _, after = pattern.rpartition(name[folder:])
        return {before + found[folder:] + after: _entry(matches[found]) for found in matches}

    def fetch(self, path: str, begin: int, end: int) -> bytes:
        with self._reach(path) as (store, name):
            data: bytes = store.cat_file(name, start=begin, end=end)
        return data

    @contextlib.contextmanager
    def _reach(self, url: str) -> Iterator[tuple[Any, str]]:
        try:
            from fsspec.core import url_to_fs
        except ImportError:
            raise ImportError("URLs need fsspec, and for S3 also s3fs; pip install them") from None

        # Only the stores that are built on asyncio take several requests at once.
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            store, name = url_to_fs(url, **self._options)
            if not store.async_impl:
                yield store, name
                return
        yield store, name


def storage_for(options: Mapping[str, Any] | Storage | None) -> Storage | None:
    """None stands for the default, which goes by fsspec's own configuration."""
    return options if options is None or isinstance(options, Storage) else FsspecStorage(options)
