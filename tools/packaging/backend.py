"""The PEP 517 backend behind `pip install .`: builds with ./bazelw and packs the result."""

import base64
import hashlib
import io
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from licences import copy_licences

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
RELEASE = f"{PROJECT['name']}-{PROJECT['version']}"
DIST_INFO = f"{RELEASE}.dist-info"


def _tag() -> str:
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
    return f"{python}-{python}{sys.abiflags}-{platform}"


def _metadata() -> str:
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {PROJECT['name']}",
        f"Version: {PROJECT['version']}",
        f"Summary: {PROJECT['description']}",
        f"Requires-Python: {PROJECT['requires-python']}",
        "Description-Content-Type: text/markdown",
    ]
    if "license" in PROJECT:
        lines.append(f"License: {PROJECT['license']}")
    lines += [f"Requires-Dist: {requirement}" for requirement in PROJECT["dependencies"]]
    for extra, requirements in PROJECT["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {each}; extra == "{extra}"' for each in requirements]
    readme = ROOT / PROJECT["readme"]
    description = readme.read_text(encoding="utf-8") if readme.exists() else ""
    return "\n".join(lines) + "\n\n" + description


def _write_dist_info(parent: Path) -> None:
    folder = parent / DIST_INFO
    (folder / "licenses").mkdir(parents=True, exist_ok=True)
    (folder / "METADATA").write_text(_metadata(), encoding="utf-8")
    (folder / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: feedline\nRoot-Is-Purelib: false\nTag: {_tag()}\n"
    )
    scripts = "".join(f"{name} = {target}\n" for name, target in PROJECT["scripts"].items())
    (folder / "entry_points.txt").write_text("[console_scripts]\n" + scripts)
    for notice in [*ROOT.glob("LICENSE*"), *ROOT.glob("NOTICE*")]:
        shutil.copyfile(notice, folder / "licenses" / notice.name)


def _build_package(output_base: Path, destination: Path) -> None:
    """Builds in an output base of its own, which leaves no server or link behind in the checkout.

    Whatever another build has compiled comes from the shared disk cache.
    """
    bazel = ["bash", str(ROOT / "bazelw"), "--batch", f"--output_base={output_base}"]
    archives = subprocess.check_output(["bash", ROOT / "tools/packaging/static_libraries"]).strip()
    # The linker looks there first, and so takes those archives in place of the shared libraries.
    options = [f"--linkopt=-L{os.fsdecode(archives)}", "--experimental_convenience_symlinks=ignore"]
    subprocess.run(
        [*bazel, "build", *options, "//python:package"],
        cwd=ROOT,
        env={**os.environ, "FEEDLINE_PYTHON": sys.executable},
        stdin=subprocess.DEVNULL,
        check=True,
    )
    (built,) = output_base.glob("execroot/*/bazel-out/*/bin/python/feedline")
    shutil.copytree(built, destination, copy_function=shutil.copyfile)


def _write_wheel(contents: Path, path: Path) -> None:
    record = []
    files = [file for file in contents.rglob("*") if file.is_file()]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for file in sorted(files, key=lambda file: (DIST_INFO in file.parts, file)):
            name, data = file.relative_to(contents).as_posix(), file.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
            record.append(f"{name},sha256={digest},{len(data)}\n")
            wheel.write(file, name)
        wheel.writestr(f"{DIST_INFO}/RECORD", "".join(record) + f"{DIST_INFO}/RECORD,,\n")


def _source_files() -> list[Path]:
    """Git's list of files or, in an unpacked source archive, all of them."""
    if not (ROOT / ".git").exists():
        return sorted(p for p in ROOT.rglob("*") if p.is_file() and p.name != "PKG-INFO")
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    return [ROOT / name for name in names.split("\0") if name]


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Any = None) -> str:
    _write_dist_info(Path(metadata_directory))
    return DIST_INFO


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    return ["auditwheel>=6.4,<6.7"]  # Later ones refuse Debian 12's patchelf.


def build_wheel(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    """auditwheel adds copies of the shared libraries, and gives the manylinux tag that fits."""
    with tempfile.TemporaryDirectory(prefix="feedline-wheel-") as scratch:
        contents, repaired = Path(scratch, "contents"), Path(scratch, "repaired")
        _build_package(Path(scratch, "bazel"), contents / "feedline")
        _write_dist_info(contents)
        extension = contents / "feedline" / "_native.so"
        copy_licences(extension, contents / DIST_INFO / "licenses")
        subprocess.run(["strip", "--strip-unneeded", extension], check=True)
        bare = Path(scratch, f"{RELEASE}-{_tag()}.whl")
        _write_wheel(contents, bare)
        subprocess.run(
            [sys.executable, "-m", "auditwheel", "repair", "-w", repaired, bare], check=True
        )
        (wheel,) = repaired.iterdir()
        shutil.copyfile(wheel, Path(wheel_directory, wheel.name))
    return wheel.name


def build_editable(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    """The extension goes beside the Python sources, and uses the system's shared libraries."""
    name = f"{RELEASE}-{_tag()}.whl"
    with tempfile.TemporaryDirectory(prefix="feedline-wheel-") as scratch:
        built, contents = Path(scratch, "built"), Path(scratch, "contents")
        _build_package(Path(scratch, "bazel"), built)
        extension = ROOT / "python/feedline/_native.so"
        extension.unlink(missing_ok=True)  # A process may have it mapped.
        shutil.copyfile(built / "_native.so", extension)
        _write_dist_info(contents)
        (contents / "feedline.pth").write_text(f"{ROOT / 'python'}\n", encoding="utf-8")
        _write_wheel(contents, Path(wheel_directory, name))
    return name


def build_sdist(sdist_directory: str, config_settings: Any = None) -> str:
    name = f"{RELEASE}.tar.gz"
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        for file in _source_files():
            archive.add(file, f"{RELEASE}/{file.relative_to(ROOT)}")
        metadata = _metadata().encode()
        entry = tarfile.TarInfo(f"{RELEASE}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return name
