"""Measures what each session option, a snapshot and a restore cost on a workload's graph.

    bench/run session_modes [WORKLOAD]

Rates are medians over rounds in which the modes take turns, and are given as shares of the default
mode's.
"""

from __future__ import annotations

import argparse
import statistics
import time
from pathlib import Path
from typing import Any

import feedline
from engines import export_graph, fetches_of
from workloads import WORKLOADS

MODES: dict[str, dict[str, Any]] = {
    "default": {},
    "deterministic": {"deterministic": True},
    "1 worker": {"threads": 1},
    "8 workers": {"threads": 8},
    "not fused": {"fuse": False},
}


def pull(session: feedline.Session, fetches: list[str], seconds: float) -> float:
    """Fetches for a while and returns the rows a second."""
    rows, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        rows += len(session.run(fetches)[0])
    return rows / (time.perf_counter() - began)


def compare_modes(graph: feedline.Graph, fetches: list[str], seconds: float, rounds: int) -> None:
    rates: dict[str, list[float]] = {mode: [] for mode in MODES}
    for _ in range(rounds):
        for mode, options in MODES.items():
            with feedline.Session(graph, **options) as session:
                session.start_queue_runners()
                pull(session, fetches, seconds / 4)
                rates[mode].append(pull(session, fetches, seconds))
    for mode, measured in rates.items():
        rate = statistics.median(measured)
        print(f"{mode}: {rate:,.0f} rows/s, {rate / statistics.median(rates['default']):.0%}")


def bytes_read() -> int:
    return int(Path("/proc/self/io").read_text().split()[1])


def measure_snapshots(graph: feedline.Graph, fetches: list[str]) -> None:
    with feedline.Session(graph) as session:
        session.start_queue_runners()
        times = []
        for _ in range(50):
            pull(session, fetches, 0.02)
            began = time.perf_counter()
            state = session.snapshot()
            times.append(1000 * (time.perf_counter() - began))
        batch = session.run(fetches)
    # The runners stand still for only part of the call, so this bounds their pause.
    print(f"snapshot(): median {statistics.median(times):.1f} ms, longest {max(times):.1f} ms")

    with feedline.Session(graph) as session:
        before, began = bytes_read(), time.perf_counter()
        session.restore(state)
        took, read = 1000 * (time.perf_counter() - began), bytes_read() - before
        rows = max(queue["size"] for queue in session.stats()["queues"])
    print(f"restore(): {took:.1f} ms, {read:,} bytes read from files")
    row_bytes = sum(
        sum(map(len, column.flat)) if column.dtype == object else column.nbytes for column in batch
    ) / len(batch[0])
    share = len(state) / (rows * row_bytes)
    print(f"size: {len(state):,} bytes, {share:.3f} times the bytes of its {rows:,} rows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workload", nargs="?", default="tabular")
    parser.add_argument("--seconds", type=float, default=0.2)
    parser.add_argument("--rounds", type=int, default=21)
    args = parser.parse_args()
    work = WORKLOADS[args.workload]
    work.prepare()
    graph = feedline.load_graph(export_graph(work))
    compare_modes(graph, fetches_of(work), args.seconds, args.rounds)
    measure_snapshots(graph, fetches_of(work))


if __name__ == "__main__":
    main()
