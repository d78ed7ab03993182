#!/usr/bin/env python3
"""Runs clang-tidy on the C++ files given, with the flags in compile_commands.json.

Nearly all of clang-tidy's time goes into library headers, so files are checked many to a
translation unit. A file that passed is not checked again until it or a header of it changes.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "feedline", "tidy")
CLANG_TIDY = "clang-tidy"
BATCH_SIZE = 50

_INCLUDE = re.compile(r'^#include "feedline/(.+)"', re.MULTILINE)
# What a file defines at namespace scope, going by clang-format's layout.
_DEFINITION = re.compile(
    r"^(?:class|struct|enum class|using) (\w+)\b(?!::)"
    r"|^TEST\w*\((\w+, \w+)\)"
    r"|^(?!namespace|template)[a-zA-Z][^(=\n]*? (\w+)(?:\(|\[| =)",
    re.MULTILINE,
)
_DIAGNOSTIC = re.compile(r"^(\S+?):\d+:\d+: (?:error|warning): .*\[(.+)\]$", re.MULTILINE)


@functools.cache
def _text(name: str) -> str:
    paths = [
        path
        for path in (ROOT / name, ROOT / "include/feedline" / name, ROOT / "bazel-bin" / name)
        if path.exists()
    ]
    return paths[0].read_text(encoding="utf-8") if paths else ""


@functools.cache
def _settings() -> str:
    version = subprocess.check_output([CLANG_TIDY, "--version"], text=True)
    return version + _text(".clang-tidy") + _text("tools/tidy.py") + _text("tools/rules.bzl")


def _stamp(name: str) -> Path:
    """The file whose existence says that `name`, with its headers as they are now, passed."""
    names = [name]
    for each in names:
        names += [header for header in _INCLUDE.findall(_text(each)) if header not in names]
    content = "\0".join([_settings(), name, *map(_text, names)])
    return PASSED / hashlib.sha256(content.encode()).hexdigest()


@functools.cache
def _flags() -> list[str]:
    """One set of flags that suits every file: the include folders and macros of all of them."""
    flags: dict[tuple[str, ...], None] = {}
    for command in json.loads((ROOT / "compile_commands.json").read_text()):
        words = command["arguments"]
        for word, following in zip(words, words[1:], strict=False):
            if word in ("-iquote", "-isystem"):
                flags[word, following] = None
            elif word.startswith(("-I", "-D")):
                flags[word,] = None
    return ["-std=c++20", "-w", *(word for flag in flags for word in flag)]


def _batches(names: list[str]) -> list[list[str]]:
    """Groups neighbouring files, keeping apart those that define the same name."""
    groups: dict[bool, list[tuple[list[str], set[str]]]] = defaultdict(list)
    for name in sorted(names):
        defined = {"".join(match) for match in _DEFINITION.findall(_text(name))}
        batches = groups[name.startswith("tests/")]
        for batch, taken in batches:
            if len(batch) < BATCH_SIZE and not defined & taken:
                batch.append(name)
                taken |= defined
                break
        else:
            batches.append(([name], defined))
    return [batch for batches in groups.values() for batch, _ in batches]


def _run(batch: list[str]) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as unit:
        unit.writelines(f'#include "{ROOT / name}"\n' for name in batch)
        unit.flush()
        options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
        command = [CLANG_TIDY, *options, unit.name, "--", "-ferror-limit=0", *_flags()]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def _check(batch: list[str]) -> bool:
    result = _run(batch)
    if result.returncode == 0:
        for name in batch:
            _stamp(name).touch()
        return True
    found = _DIAGNOSTIC.findall(result.stdout)
    broken = {path for path, check in found if check == "clang-diagnostic-error"}
    if broken and len(batch) > 1:
        # Files that compile alone may still clash in one unit.
        clashing = [name for name in batch if str(ROOT / name) in broken]
        if len(clashing) in (0, len(batch)):
            clashing = batch[len(batch) // 2 :]
        results = [_check(clashing), _check([name for name in batch if name not in clashing])]
        return all(results)
    print(result.stdout or result.stderr, flush=True)
    return False


def main() -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    stale = [name for name in sys.argv[1:] if not _stamp(name).exists()]
    batches = sorted(_batches(stale), key=len, reverse=True)
    print(f"clang-tidy: {len(stale)} files to check, in {len(batches)} batches", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(_check, batches))) else 1


if __name__ == "__main__":
    sys.exit(main())
