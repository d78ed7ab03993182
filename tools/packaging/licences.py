"""Collects the licences of the libraries that go into a wheel."""

import re
import shutil
import subprocess
from pathlib import Path

# Libraries that a manylinux wheel takes from the system.
_SYSTEM = re.compile(r"(ld-linux.*|lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+|z))\.so")

# One header of each library that is compiled in, and so is not among the shared ones.
_COMPILED_IN = [
    "boost/asio.hpp",
    "CLI/App.hpp",
    "google/protobuf/message.h",
    "nlohmann/json.hpp",
    "pybind11/pybind11.h",
    "re2/re2.h",
    "utf8cpp/utf8.h",
]


def copy_licences(extension: Path, folder: Path) -> None:
    """Copies Debian's notice for each library that `extension` holds or needs."""
    if shutil.which("dpkg-query") is None:
        return
    listing = subprocess.check_output(["ldd", extension], text=True)
    needed = re.findall(r"^\s*(\S+) => /", listing, re.MULTILINE)
    patterns = [f"*/{name}" for name in needed if not _SYSTEM.match(name)]
    patterns += [f"/usr/include/{header}" for header in _COMPILED_IN]
    owners = subprocess.run(["dpkg-query", "-S", *patterns], capture_output=True, text=True)
    for package in {line.partition(":")[0] for line in owners.stdout.splitlines()}:
        notice = Path("/usr/share/doc", package, "copyright")
        if notice.exists():
            shutil.copyfile(notice, folder / f"{package}.txt")
