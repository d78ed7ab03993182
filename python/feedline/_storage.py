"""Reading files through Python, for the extension: large ranged reads, read-ahead and retries."""

from __future__ import annotations

import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

from feedline import _native, errors

_Result = TypeVar("_Result")

PIECE_BYTES = 4 << 20
PIECES_AHEAD = 3
ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 0.1
# Each opening of a file samples a few places in it. Reads this small are remembered.
_SMALL_BYTES = 64 << 10
_SMALL_READS_KEPT = 32
_POLL_SECONDS = 0.05

# Errors that another attempt would only repeat.
_FINAL: tuple[tuple[type[Exception], type[errors.OpError]], ...] = (
    (FileNotFoundError, errors.NotFoundError),
    (PermissionError, errors.PermissionDeniedError),
    (IsADirectoryError, errors.FailedPreconditionError),
    (NotADirectoryError, errors.NotFoundError),
    (ImportError, errors.UnimplementedError),
    (NotImplementedError, errors.UnimplementedError),
    (TypeError, errors.InvalidArgumentError),
    (ValueError, errors.InvalidArgumentError),
)


class Entry(NamedTuple):
    """What a store knows of a path."""

    size: int | None  # None for a folder.
    version: Hashable = None  # Changes when the contents do. None if the store cannot tell.


def _with_retries(action: str, path: str, call: Callable[[], _Result]) -> _Result:
    attempt = 0
    while True:
        attempt += 1
        try:
            return call()
        except errors.OpError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            for kind, final in _FINAL:
                if isinstance(error, kind):
                    raise final(f"cannot {action} {path!r}: {cause}") from error
            if attempt == ATTEMPTS:
                message = f"cannot {action} {path!r} in {attempt} attempts: {cause}"
                raise errors.UnavailableError(message) from error
        time.sleep(FIRST_PAUSE_SECONDS * 2 ** (attempt - 1))
        _native.raise_if_interrupted()


class Storage(ABC):
    """A kind of store supplies the three abstract methods. The extension calls the others.

    All are called from several threads at once.
    """

    # If false, it gets only URLs.
    serves_local_paths = False

    def __init__(self) -> None:
        self._just_listed: dict[str, Entry] = {}
        self._small_reads: dict[Hashable, bytes] = {}

    @abstractmethod
    def describe(self, path: str) -> Entry:
        """Asks the store anew. Raises FileNotFoundError if there is nothing."""

    @abstractmethod
    def match(self, pattern: str) -> dict[str, Entry]:
        """The paths that match."""

    @abstractmethod
    def fetch(self, path: str, begin: int, end: int) -> bytes:
        """One attempt at the bytes of a range."""

    def size_of(self, name: bytes) -> int | None:
        path = os.fsdecode(name)
        # Each match of a pattern is asked about once, which would be a request for each.
        return (self._just_listed.pop(path, None) or self.look_up(path)).size

    def glob(self, name: bytes) -> list[bytes]:
        pattern = os.fsdecode(name)
        matches = _with_retries("list", pattern, lambda: self.match(pattern))
        self._just_listed = dict(matches)
        return sorted(map(os.fsencode, matches))

    def open(self, name: bytes) -> File:
        return File(self, os.fsdecode(name))

    def look_up(self, path: str) -> Entry:
        return _with_retries("find", path, lambda: self.describe(path))

    def remembered(self, key: Hashable, read: Callable[[], bytes]) -> bytes:
        data = self._small_reads.get(key)
        if data is None:
            if len(self._small_reads) >= _SMALL_READS_KEPT:
                self._small_reads = {}
            data = self._small_reads[key] = read()
        return data


class _Piece:
    """A range that a thread of its own is fetching."""

    def __init__(self, begin: int, end: int, fetch: Callable[[int, int], bytes]) -> None:
        self.begin, self.end = begin, end
        self._outcome: bytes | Exception = b""
        self._done = threading.Event()
        threading.Thread(target=self._run, args=(fetch,), daemon=True).start()

    def wait(self) -> bytes:
        while not self._done.wait(_POLL_SECONDS):
            _native.raise_if_interrupted()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def _run(self, fetch: Callable[[int, int], bytes]) -> None:
        try:
            self._outcome = fetch(self.begin, self.end)
        except Exception as error:
            self._outcome = error
        finally:
            self._done.set()


class File:
    """One opening of a file. A large read starts the fetching of the pieces after it."""

    def __init__(self, storage: Storage, path: str) -> None:
        self._storage, self._path = storage, path
        self._entry = storage.look_up(path)
        if self._entry.size is None:
            raise errors.FailedPreconditionError(f"cannot read {path!r}: it is a folder")
        self.size: int = self._entry.size
        self.piece_bytes = PIECE_BYTES
        self._identity = object() if self._entry.version is None else (path, self._entry)
        self._pieces: list[_Piece] = []
        self._process = os.getpid()

    def read(self, offset: int, count: int, expected_end: int) -> bytes | memoryview:
        """Up to `count` bytes, and none only at the end. Reading ahead stops at `expected_end`."""
        if offset >= self.size:
            self._check_unchanged()
            return b""
        if self.size <= _SMALL_BYTES:
            return memoryview(self._fetch_small(0, self.size))[offset:]
        piece = self._piece_at(offset, count, min(expected_end, self.size))
        if piece is None:
            fetch = self._fetch_small if count <= _SMALL_BYTES else self._fetch
            return fetch(offset, min(offset + count, self.size))
        try:
            return memoryview(piece.wait())[offset - piece.begin :]
        except errors.UnavailableError:
            self._pieces = []
            raise

    def _piece_at(self, offset: int, count: int, limit: int) -> _Piece | None:
        # Threads that share a file may drop each other's pieces, which only costs time.
        known = self._pieces if self._process == os.getpid() else []
        pieces = [piece for piece in known if piece.end > offset]
        if not pieces or pieces[0].begin > offset:
            if count < self.piece_bytes // 4 or offset >= limit:
                return None
            pieces = []
        begin = pieces[-1].end if pieces else offset
        while begin < limit and len(pieces) <= PIECES_AHEAD:
            pieces.append(_Piece(begin, min(begin + self.piece_bytes, limit), self._fetch))
            begin = pieces[-1].end
        self._pieces, self._process = pieces, os.getpid()
        return pieces[0]

    def _fetch_small(self, begin: int, end: int) -> bytes:
        key = self._identity, begin, end
        return self._storage.remembered(key, lambda: self._fetch(begin, end))

    def _fetch(self, begin: int, end: int) -> bytes:
        def attempt() -> bytes:
            try:
                data = self._storage.fetch(self._path, begin, end)
                if len(data) != end - begin:
                    raise OSError(f"asked for {end - begin} bytes, and got {len(data)}")
            except (OSError, ValueError):
                if self._storage.describe(self._path) != self._entry:
                    raise self._replaced() from None
                raise
            return data

        return _with_retries(f"read offset {begin} of", self._path, attempt)

    def _check_unchanged(self) -> None:
        if self.size > _SMALL_BYTES and self._storage.look_up(self._path) != self._entry:
            raise self._replaced()

    def _replaced(self) -> errors.OpError:
        # Not DataLossError, which could be skipped as damage.
        return errors.AbortedError(f"{self._path!r} was replaced while it was read")
