"""Measures read_examples beside the queue-runner graph that does the same work.

    python bench/loader_versus_graph.py

Both read four files of 40-feature Examples, shuffle them in a pool of 10,000, and hand batches of
1,024 rows to Python. The rounds alternate, and the medians are printed.
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Sized
from pathlib import Path

import feedline
import numpy as np

FILES, RECORDS, BATCH, POOL = 4, 25_000, 1024, 10_000
ROUNDS, SECONDS = 7, 1.0
FEATURES = {f"cat_{i}": "INT64" for i in range(27)} | {f"dense_{i}": "FLOAT" for i in range(13)}


def write_data(path: Path, random: np.random.Generator) -> None:
    counts = (random.zipf(1.2, (RECORDS, 27)) % 10**7).tolist()
    with feedline.RecordWriter(path) as writer:
        for ints, floats in zip(counts, random.random((RECORDS, 13)).tolist(), strict=True):
            writer.write_example(dict(zip(FEATURES, ints + floats, strict=True)))


def node(name: str, op: str, *inputs: str, **attrs: str) -> str:
    fields = [f'input: "{source}"' for source in inputs]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}'


def constant(name: str, dtype: str, values: str, size: int | None = None) -> str:
    shape = "" if size is None else f"tensor_shape {{ dim {{ size: {size} }} }}"
    tensor = f"tensor {{ dtype: DT_{dtype} {shape} {values} }}"
    return node(name, "Const", dtype=f"type: DT_{dtype}", value=tensor)


def listed(items: list[str]) -> str:
    return f"list {{ {' '.join(items)} }}"


def graph_text(paths: list[Path]) -> str:
    """One record a step, as string_input_producer and shuffle_batch build it."""
    types = listed([f"type: DT_{dtype}" for dtype in FEATURES.values()])
    scalars = listed(["shape {}"] * len(FEATURES))
    strings = listed(["type: DT_STRING"])
    parsed = [f"parse:{i}" for i in range(len(FEATURES))]
    nodes = [
        constant("paths", "STRING", " ".join(f'string_val: "{path}"' for path in paths), FILES),
        node("files", "FIFOQueueV2", component_types=strings, capacity="i: 32"),
        node("add_files", "QueueEnqueueManyV2", "files", "paths", Tcomponents=strings),
        node("reader", "TFRecordReaderV2"),
        node("read", "ReaderReadV2", "reader", "files"),
        *(constant(name, dtype, "", 0) for name, dtype in FEATURES.items()),
        node(
            "parse",
            "ParseSingleExample",
            "read:1",
            *FEATURES,
            num_sparse="i: 0",
            sparse_keys=listed([]),
            sparse_types=listed([]),
            dense_keys=listed([f's: "{name}"' for name in FEATURES]),
            Tdense=types,
            dense_shapes=scalars,
        ),
        node(
            "pool",
            "RandomShuffleQueueV2",
            component_types=types,
            shapes=scalars,
            capacity=f"i: {POOL + 3 * BATCH}",
            min_after_dequeue=f"i: {POOL}",
        ),
        node("add_rows", "QueueEnqueueV2", "pool", *parsed, Tcomponents=types),
        constant("n", "INT32", f"int_val: {BATCH}"),
        node("batch", "QueueDequeueManyV2", "pool", "n", component_types=types),
    ]
    return "\n".join(nodes)


def records_a_second(step: Callable[[], Sized]) -> float:
    for _ in range(50):
        step()
    rows, began = 0, time.perf_counter()
    while time.perf_counter() - began < SECONDS:
        rows += len(step())
    return rows / (time.perf_counter() - began)


def measure_graph(path: Path) -> float:
    fetches = [f"batch:{i}" for i in range(len(FEATURES))]
    with feedline.Session(feedline.load_graph(path)) as session:
        session.start_queue_runners()
        return records_a_second(lambda: session.run(fetches)[0])


def measure_loader(paths: list[Path]) -> float:
    with feedline.read_examples(paths, batch_size=BATCH, shuffle=POOL, epochs=None) as loader:
        return records_a_second(lambda: next(loader)["cat_0"])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"part-{index}") for index in range(FILES)]
        for index, path in enumerate(paths):
            write_data(path, np.random.default_rng(index))
        graph_path = Path(folder, "graph.pbtxt")
        graph_path.write_text(graph_text(paths))
        rounds = [(measure_graph(graph_path), measure_loader(paths)) for _ in range(ROUNDS)]
    graph, loader = map(statistics.median, zip(*rounds, strict=True))
    print(f"graph          {graph:12,.0f} records a second")
    print(f"read_examples  {loader:12,.0f} records a second, {loader / graph:.2f}x the graph")


if __name__ == "__main__":
    main()
