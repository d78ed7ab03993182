"""Shows how time and memory grow with the input: a workload's files, and ten times as much.

    bench/run growth [WORKLOAD ...]

Exits 1 if ten times the input takes over fifteen times the time, or a quarter more memory.
"""

from __future__ import annotations

import multiprocessing
import re
import sys
import tempfile
import time
from pathlib import Path

from engines import ENGINES, export_graph
from workloads import WORKLOADS

_FACTOR = 10


def _one_pass(engine: str, workload: str, paths: list[str], rows: int) -> tuple[float, float]:
    """The seconds, and the most megabytes that this process has held."""
    step = ENGINES[engine].open(WORKLOADS[workload], paths)
    rows -= step()
    began = time.perf_counter()
    while rows > 0:
        rows -= step()
    seconds = time.perf_counter() - began
    return seconds, int(
        re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    ) / 1024


def _export(workload: str) -> None:
    export_graph(WORKLOADS[workload])


def main() -> int:
    failed = False
    for workload in sys.argv[1:] or ["tabular", "gzip", "csv", "blobs"]:
        work = WORKLOADS[workload]
        work.prepare()
        spawn = multiprocessing.get_context("spawn")
        with tempfile.TemporaryDirectory() as folder, spawn.Pool(1, maxtasksperchild=1) as pool:
            pool.apply(_export, [workload])
            large = [str(Path(folder, Path(path).name)) for path in work.paths]
            for path, copy in zip(work.paths, large, strict=True):
                Path(copy).write_bytes(Path(path).read_bytes() * _FACTOR)
            for engine in "loader", "graph":
                sizes = (work.paths, work.records), (large, work.records * _FACTOR)
                (time_1, memory_1), (time_10, memory_10) = (
                    sorted(pool.apply(_one_pass, [engine, workload, *size]) for _ in range(3))[1]
                    for size in sizes
                )
                print(
                    f"{workload}, {engine}: {time_1:.2f} s in {memory_1:.0f} MB; {_FACTOR} times "
                    f"the input, {time_10:.2f} s ({time_10 / time_1:.1f}x) in {memory_10:.0f} MB"
                )
                failed |= time_10 > 1.5 * _FACTOR * time_1 or memory_10 > 1.25 * memory_1
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
