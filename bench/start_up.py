"""Measures the time from starting Python to holding a first batch, with feedline and with tf.data.

    bench/run start_up

Exits 1 unless feedline takes under a fifteenth of the time.
"""

import statistics
import subprocess
import sys
import time

from workloads import WORKLOADS

PROGRAMS = {
    "feedline": """
import feedline, sys
next(feedline.read_examples(sys.argv[1:]))
""",
    "TensorFlow": """
import sys, tensorflow as tf
records = next(iter(tf.data.TFRecordDataset(sys.argv[1:]).batch(256)))
tf.io.parse_example(records, {"cat_0": tf.io.FixedLenFeature([], tf.int64)})["cat_0"].numpy()
""",
}


def seconds_of(program: str, paths: list[str]) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-c", program + "import os; os._exit(0)", *paths]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> int:
    work = WORKLOADS["tabular"]
    work.prepare()
    rounds = [[seconds_of(each, work.paths) for each in PROGRAMS.values()] for _ in range(5)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(f"feedline {ours:.3f} s, TensorFlow {theirs:.2f} s: 1/{theirs / ours:.1f} of the time")
    return int(15 * ours >= theirs)


if __name__ == "__main__":
    sys.exit(main())
