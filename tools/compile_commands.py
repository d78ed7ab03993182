#!/usr/bin/env python3
"""Writes compile_commands.json, for clangd and clang-tidy, from Bazel's own command lines."""

import json
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Flags that only GCC knows, and flags that name an output (with the number of words to drop).
_DROPPED = {"-fno-canonical-system-headers": 1, "-Wno-restrict": 1, "-MD": 1, "-MF": 2, "-o": 2}
_DROPPED["-include"] = 2  # Clang cannot read a header that GCC has precompiled.


def _bazel(*arguments: str) -> str:
    command = [str(ROOT / "bazelw"), *arguments, "--ui_event_filters=-info", "--noshow_progress"]
    return subprocess.check_output(command, cwd=ROOT, text=True)


def _for_clang(arguments: list[str], output_base: str) -> list[str]:
    kept, skip = ["clang++", "-Wno-unknown-warning-option"], 1
    for word in arguments:
        skip = skip or _DROPPED.get(word, 0)
        if skip:
            skip -= 1
        else:
            kept.append(f"{output_base}/{word}" if word.startswith("external/") else word)
    return kept


def _sources_of(unit: str) -> list[str]:
    if not unit.endswith(".joined.cc"):
        return [unit]
    return re.findall(r'^#line 1 "(.+)"$', (ROOT / unit).read_text("utf-8"), re.MULTILINE)


def main() -> None:
    # Generated headers and the "feedline/..." include folders exist only after a build.
    _bazel("build", "//...", "--output_groups=compilation_prerequisites_INTERNAL_")
    output_base = _bazel("info", "output_base").strip()
    query = 'mnemonic("CppCompile", //...)'
    graph = json.loads(_bazel("aquery", query, "--output=jsonproto", "--noinclude_artifacts"))
    # The op generator's sources are compiled once more for the host. What Bazel generates for that
    # stays in its cache when the generator need not run.
    for_host = {each["id"] for each in graph["configuration"] if each.get("isTool")}
    commands = []
    for action in graph["actions"]:
        if action["configurationId"] in for_host:
            continue
        arguments = _for_clang(action["arguments"], output_base)
        unit = arguments[arguments.index("-c") + 1]
        for file in _sources_of(unit):
            own = [file if word == unit else word for word in arguments]
            commands.append({"directory": str(ROOT), "file": file, "arguments": own})
    (ROOT / "compile_commands.json").write_text(json.dumps(commands, indent=1))


if __name__ == "__main__":
    main()
