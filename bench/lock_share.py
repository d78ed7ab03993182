"""Measures the share of a graph's processor time that is spent holding each kind of lock.

    bench/run lock_share [WORKLOAD ...]

Work under one lock cannot overlap, so a share of 1/N limits a pipeline to N cores. There is one
worker here, since a thread that loses its core while it holds a lock would inflate the figures.
"""

from __future__ import annotations

import collections
import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

import feedline
from engines import export_graph, fetches_of
from workloads import WORKLOADS

_LIBRARY = Path(__file__).parents[1] / "bazel-bin/bench/lock_time.so"
# By the class that takes the lock. The scheduler's lock has several takers.
_LOCKS = {"Reader": "reader", "BlockingQueue": "queue", "RowPool": "free slots"}


def _run_measured(workload: str) -> None:
    work, probe = WORKLOADS[workload], ctypes.CDLL(str(_LIBRARY))
    with feedline.Session(feedline.load_graph(export_graph(work)), threads=1) as session:
        session.start_queue_runners()
        fetches = fetches_of(work)
        session.run(fetches)
        probe.StartLockTime()
        began = time.process_time()
        while (spent := time.process_time() - began) < 2:
            session.run(fetches)
        probe.PrintLockTime()
    print(spent)


def report(workload: str) -> str:
    WORKLOADS[workload].prepare()
    export_graph(WORKLOADS[workload])
    *lines, spent = subprocess.check_output(
        [sys.executable, __file__, workload],
        env={**os.environ, "LD_PRELOAD": str(_LIBRARY)},
        text=True,
    ).splitlines()
    shares: dict[str, float] = collections.defaultdict(float)
    for seconds, offset, library in (line.split(" ", 2) for line in lines if "_native" in line):
        function = subprocess.check_output(["addr2line", "-Cfe", library, offset], text=True)
        owners = (lock for name, lock in _LOCKS.items() if f"::{name}::" in function.split("(")[0])
        shares[next(owners, "scheduler and others")] += float(seconds) / float(spent)
    return ", ".join(f"{lock} {share:.1%}" for lock, share in sorted(shares.items()))


if __name__ == "__main__":
    if os.environ.get("LD_PRELOAD") == str(_LIBRARY):
        _run_measured(sys.argv[1])
    else:
        for name in sys.argv[1:] or ["tabular", "gzip", "tokens", "csv", "fixed", "blobs"]:
            print(f"{name}: {report(name)}", flush=True)
