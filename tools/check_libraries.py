#!/usr/bin/env python3
"""Checks that each target depends on the libraries whose headers it includes.

The compiler cannot tell, because it finds the system's headers anyway. With the registry's copies,
or an embedder's, such a target would fail to build or would mix two versions.
"""

import functools
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
# How the names of each library's headers start.
HEADERS = {
    "absl": "absl/",
    "asio": "boost/asio",
    "cli11": "CLI/",
    "farmhash": "farmhash.h",
    "gif": "gif_lib.h",
    "isal": ("isa-l/", "crc32c/"),
    "jpeg": ("jpeglib.h", "jerror.h"),
    "json": "nlohmann/",
    "lockfree": "boost/lockfree",
    "png": "png.h",
    "protobuf": "google/protobuf/",
    "re2": "re2/",
    "snappy": "snappy.h",
    "utfcpp": "utf8",
    "webp": "webp/",
    "zlib": "zlib.h",
}
# Their modules name no include folder, so `#include <...>` does not find them.
QUOTED_ONLY = {"absl", "re2", "snappy"}


@functools.cache
def _rules() -> dict[str, dict[str, list[str]]]:
    """Each rule's lists of labels, by attribute."""
    command = [str(ROOT / "bazelw"), "query", "//...", "--output=xml", "--ui_event_filters=-info"]
    return {
        rule.attrib["name"]: {
            each.attrib["name"]: [item.attrib["value"] for item in each]
            for each in rule.findall("list")
        }
        for rule in ElementTree.fromstring(subprocess.check_output(command, cwd=ROOT)).iter("rule")
    }


@functools.cache
def _passed_on(label: str) -> frozenset[str]:
    """The target, and all whose headers it lets its users include."""
    return frozenset([label]).union(*map(_passed_on, _rules().get(label, {}).get("deps", [])))


def _files(labels: list[str]) -> Iterator[Path]:
    for label in labels:
        if label.endswith(".joined.cc"):
            yield from _files(_rules()[label.replace(".joined.cc", "_joined")]["srcs"])
        elif (path := ROOT / label.replace(":", "/").lstrip("/")).suffix in (".cc", ".h"):
            yield from [path] if path.exists() else []


def _faults(target: str, lists: dict[str, list[str]]) -> Iterator[str]:
    public = _passed_on(target)
    private = public.union(*map(_passed_on, lists.get("implementation_deps", [])))
    for attribute, reached in ("hdrs", public), ("srcs", private):
        for file in _files(lists.get(attribute, [])):
            includes = re.findall(
                r'^#include ([<"])(.+)[>"]', file.read_text("utf-8"), re.MULTILINE
            )
            for bracket, header in includes:
                place = f"{file.relative_to(ROOT)} includes {header}"
                for library in (
                    name for name, start in HEADERS.items() if header.startswith(start)
                ):
                    if f"//third_party:{library}" not in reached:
                        yield f"{place}, so {target} needs //third_party:{library} in deps"
                    if bracket == "<" and library in QUOTED_ONLY:
                        yield f"{place}, which needs quotes"


def main() -> int:
    compiled = {target: lists for target, lists in _rules().items() if "copts" in lists}
    faults = [fault for target, lists in compiled.items() for fault in _faults(target, lists)]
    print(*faults, f"libraries: {len(compiled)} targets, {len(faults)} faults", sep="\n")
    return 0 if compiled and not faults else 1


if __name__ == "__main__":
    sys.exit(main())
