"""Runs two image pipelines with feedline and with TensorFlow's queue runners, and compares them.

    bench/run graphs_versus_tensorflow [cifar] [jpeg]

TensorFlow makes the data and exports each graph; both engines then load
that same file, in processes of their own. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

SHARDS = 4
FETCHES = ["images:0", "labels:0"]
CIFAR_RECORD_BYTES = 1 + 3 * 32 * 32


def import_tensorflow() -> Any:
    import tensorflow.compat.v1 as tf

    tf.logging.set_verbosity(tf.logging.ERROR)
    tf.disable_v2_behavior()
    return tf


def write_cifar(tf: Any, path: str, rng: np.random.Generator) -> None:
    Path(path).write_bytes(rng.bytes(2500 * CIFAR_RECORD_BYTES))


def read_cifar(tf: Any, names: Any) -> list[Any]:
    """The augmentation of TensorFlow's CIFAR-10 tutorial: crop, flip, light, standardise."""
    _, record = tf.FixedLengthRecordReader(CIFAR_RECORD_BYTES).read(names)
    raw = tf.decode_raw(record, tf.uint8)
    planes = tf.reshape(raw[1:], [3, 32, 32])
    image = tf.cast(tf.transpose(planes, [1, 2, 0]), tf.float32)
    image = tf.random_crop(image, [24, 24, 3])
    image = tf.image.random_flip_left_right(image)
    image = tf.image.random_brightness(image, max_delta=63)
    image = tf.image.random_contrast(image, lower=0.2, upper=1.8)
    return [tf.image.per_image_standardization(image), tf.cast(raw[0], tf.int32)]


def write_jpeg(tf: Any, path: str, rng: np.random.Generator) -> None:
    """Smooth shapes with some grain, which compress about as well as photographs of that size."""
    with tf.Graph().as_default(), tf.Session() as session, tf.io.TFRecordWriter(path) as writer:
        smooth = tf.image.resize(tf.random.uniform([24, 32, 3], 0, 255), [375, 500])
        pixels = tf.saturate_cast(smooth + tf.random.normal([375, 500, 1], stddev=12), tf.uint8)
        encoded = tf.image.encode_jpeg(pixels, quality=90)
        for _ in range(32):
            example = tf.train.Example()
            example.features.feature["image"].bytes_list.value.append(session.run(encoded))
            example.features.feature["label"].int64_list.value.append(int(rng.integers(1000)))
            writer.write(example.SerializeToString())


def read_jpeg(tf: Any, names: Any) -> list[Any]:
    _, record = tf.TFRecordReader().read(names)
    features = tf.parse_single_example(
        record,
        {"image": tf.FixedLenFeature([], tf.string), "label": tf.FixedLenFeature([], tf.int64)},
    )
    image = tf.image.decode_jpeg(features["image"], channels=3)
    return [tf.image.resize(image, [224, 224]), features["label"]]


@dataclass(frozen=True)
class Workload:
    write: Callable[[Any, str, np.random.Generator], None]
    read: Callable[[Any, Any], list[Any]]
    batch: int
    pool: int
    target: float


WORKLOADS = {
    "cifar": Workload(write_cifar, read_cifar, batch=128, pool=4000, target=10),
    "jpeg": Workload(write_jpeg, read_jpeg, batch=32, pool=64, target=1.3),
}


def export(name: str, graph_path: str) -> None:
    tf, work, rng = import_tensorflow(), WORKLOADS[name], np.random.default_rng(7)
    files = [f"{graph_path}.data-{shard}" for shard in range(SHARDS)]
    for path in files:
        work.write(tf, path, rng)
    images, labels = tf.train.shuffle_batch(
        work.read(tf, tf.train.string_input_producer(files)),
        work.batch,
        capacity=work.pool + 3 * work.batch,
        min_after_dequeue=work.pool,
        num_threads=2 * (os.cpu_count() or 1),
    )
    tf.identity(images, name="images")
    tf.identity(labels, name="labels")
    tf.train.export_meta_graph(graph_path)


def start(engine: str, graph_path: str) -> Callable[[], Any]:
    """Starts the graph's runners, and returns a function that fetches one batch."""
    if engine == "feedline":
        import feedline

        ours = feedline.Session(feedline.load_graph(graph_path))
        ours.start_queue_runners()
        return lambda: ours.run(FETCHES)
    tf = import_tensorflow()
    tf.train.import_meta_graph(graph_path)
    theirs = tf.Session()
    tf.train.start_queue_runners(theirs)
    fetch: Callable[[], Any] = theirs.make_callable(FETCHES)
    return fetch


def rows_per_second(fetch: Callable[[], Any], seconds: float) -> float:
    rows, began = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < seconds:
        rows += len(fetch()[1])
    return rows / elapsed


def measure(engine: str, graph_path: str, seconds: float) -> None:
    fetch = start(engine, graph_path)
    images, _ = fetch()
    rows_per_second(fetch, seconds / 3)  # Warms up.
    result = {"rate": rows_per_second(fetch, seconds), "shape": images.shape}
    print(json.dumps(result), flush=True)


def in_child(*words: str) -> str:
    command = [sys.executable, __file__, "--child", *words]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def compare(name: str, seconds: float, rounds: int) -> bool:
    """Prints one workload's rates, and says whether it met its target."""
    results: dict[str, list[Any]] = {"feedline": [], "tensorflow": []}
    with tempfile.TemporaryDirectory() as folder:
        graph_path = f"{folder}/{name}.meta"
        in_child("export", name, graph_path)
        for _ in range(rounds):
            for engine, runs in results.items():
                runs.append(json.loads(in_child(engine, graph_path, str(seconds))))
    shapes = {tuple(run["shape"]) for runs in results.values() for run in runs}
    if len(shapes) != 1:
        sys.exit(f"{name}: the engines gave batches of different shapes: {shapes}")
    ours, theirs = (statistics.median(run["rate"] for run in runs) for runs in results.values())
    target = WORKLOADS[name].target
    print(
        f"{name}: {ours / theirs:.1f}x (target {target}x); "
        f"feedline {ours:,.0f} images/s, TensorFlow {theirs:,.0f} images/s",
        flush=True,
    )
    return bool(ours / theirs >= target)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", nargs="*", help=f"any of {', '.join(WORKLOADS)}; all if none")
    parser.add_argument("--seconds", type=float, default=2.0, help="of each measurement")
    parser.add_argument("--rounds", type=int, default=3, help="measurements to take the median of")
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    if args.seconds <= 0 or args.rounds <= 0:
        parser.error("--seconds and --rounds must be positive")
    met = [compare(name, args.seconds, args.rounds) for name in args.workloads or WORKLOADS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    if sys.argv[1:2] != ["--child"]:
        sys.exit(main())
    if sys.argv[2] == "export":
        export(sys.argv[3], sys.argv[4])
    else:
        measure(sys.argv[2], sys.argv[3], float(sys.argv[4]))
    os._exit(0)  # TensorFlow's runner threads would keep the process alive.
