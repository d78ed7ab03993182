#!/usr/bin/env python3
"""Opens, runs, snapshots and closes sessions for a long time, and fails on a hang or a leak.

    soak.py [--minutes M]

One session stays open throughout. Beside it, others come and go on three threads, with timeouts,
snapshots, restores, resets and a close under a waiting Run.
"""

from __future__ import annotations

import argparse
import contextlib
import faulthandler
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import feedline

FIXTURE = Path(__file__).resolve().parent.parent / "tests" / "fixtures" / "v1"
FETCHES = [["out0:0", "out1:0", "out2:0"], ["out3:0"], ["out4:0"], ["out5:0"]]
ALLOWED_GROWTH_MB = 8
HUNG_AFTER_SECONDS = 60


class Usage(NamedTuple):
    megabytes: float
    threads: int
    descriptors: int


def usage() -> Usage:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    descriptors = len(list(Path("/proc/self/fd").iterdir()))
    return Usage(int(status["VmRSS"].split()[0]) / 1024, int(status["Threads"]), descriptors)


def fetch_some(session: feedline.Session, choose: random.Random) -> None:
    endings = feedline.errors.OutOfRangeError, feedline.errors.DeadlineExceededError
    for _ in range(choose.randrange(30)):
        with contextlib.suppress(*endings):
            session.run(choose.choice(FETCHES), timeout=choose.choice([None, 1e-5, 1e-3]))


def fetch_until_closed(session: feedline.Session, choose: random.Random) -> None:
    with contextlib.suppress(feedline.errors.CancelledError):
        while True:
            fetch_some(session, choose)


def live_one_life(graph: feedline.Graph, seed: int) -> None:
    choose, state = random.Random(seed), None
    for _ in range(3):
        session = feedline.Session(graph, choose.choice([1, 2, 8]), choose.random() < 0.5)
        with session:
            if state:
                session.restore(state)
            session.start_queue_runners()
            fetch_some(session, choose)
            other = threading.Thread(target=fetch_until_closed, args=(session, random.Random(seed)))
            other.start()
            state = session.snapshot()
        other.join()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=10)
    minutes = parser.parse_args().minutes
    graph = feedline.load_graph(FIXTURE / "pipeline.meta", path_map={"/exported": str(FIXTURE)})
    samples: list[Usage] = []
    lives, began, choose = 0, time.monotonic(), random.Random(0)
    with feedline.Session(graph) as lasting:
        lasting.start_queue_runners()
        for tenth in range(1, 11):
            while time.monotonic() - began < minutes * 6 * tenth:
                faulthandler.dump_traceback_later(HUNG_AFTER_SECONDS, exit=True)
                with ThreadPoolExecutor(3) as pool:
                    list(pool.map(live_one_life, [graph] * 12, range(lives, lives + 12)))
                lives += 12
                fetch_some(lasting, choose)
                lasting.snapshot()
                lasting.reset_container()
            time.sleep(0.2)  # A thread that has been joined lingers in /proc for a moment.
            samples.append(usage())
            print(f"{3 * lives:,} sessions: {samples[-1]}", flush=True)
    settled, last = samples[1], samples[-1]
    flat = last.megabytes <= settled.megabytes + ALLOWED_GROWTH_MB and last[1:] == settled[1:]
    print("flat" if flat else "something piles up")
    return 0 if flat else 1


if __name__ == "__main__":
    sys.exit(main())
