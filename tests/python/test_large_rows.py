"""Long rows are copied in other ways than short ones, and arrive the same."""

import random

import feedline
import numpy as np
import pytest
from support import const, dtype, dtypes, int32, node, pipeline, quoted, shapes


def drain(session, fetch):
    session.start_queue_runners()
    batches = []
    with pytest.raises(feedline.errors.OutOfRangeError):
        while True:
            batches.append(session.run(fetch))
    return [bytes(row) for batch in batches for row in batch]


@pytest.mark.parametrize("threads", [1, 4])
def test_strings_of_every_size_pass_through_a_pool(record_file, open_session, threads):
    chance = random.Random(1)
    sizes = [0, 10, 2047, 2048, 5000, 20_000, 40_000, 300_000]
    records = [chance.randbytes(chance.choice(sizes)) for _ in range(600)]
    path = record_file(records)
    loader = feedline.read_records(path, batch_size=37, shuffle=50, epochs=2, threads=threads)
    assert sorted(record for batch in loader for record in batch) == sorted(records * 2)
    session = open_session(pipeline([path], 37, pool=50), threads=threads)
    assert sorted(drain(session, "batch:0")) == sorted(records)


@pytest.mark.parametrize("size", [2047, 2048, 3073])
def test_long_dense_rows(record_file, open_session, tmp_path, size):
    rows = np.random.default_rng(1).integers(0, 256, (3000, size), np.uint8)
    expected = list(map(bytes, rows))
    (tmp_path / "fixed").write_bytes(rows.tobytes())
    loader = feedline.read_fixed_length(tmp_path / "fixed", size, batch_size=70, shuffle=100)
    assert sorted(map(bytes, np.concatenate(list(loader)))) == sorted(expected)

    types = dtypes("uint8", "string")
    graph = (
        pipeline([record_file(expected)], 1)
        + node("one", "QueueDequeueV2", "rows", component_types=dtypes("string"))
        + node("raw", "DecodeRaw", "one", out_type=dtype("uint8"))
        + node(
            "dense", "FIFOQueueV2", component_types=types, shapes=shapes([size], ()), capacity=99
        )
        + node("dense/put", "QueueEnqueueV2", "dense", "raw", "one", Tcomponents=types)
        + int32("n", 70)
        + node("out", "QueueDequeueUpToV2", "dense", "n", component_types=types)
    )
    assert drain(open_session(graph), "out:0") == expected


def vector(name, *values):
    return const(name, "int32", [len(values)], np.int32(values).tobytes())


def sliced(name, source, begin, size):
    bounds = vector(f"{name}/begin", begin) + vector(f"{name}/size", size)
    return bounds + node(name, "Slice", source, f"{name}/begin", f"{name}/size", **SLICE)


INT16 = {"T": dtype("int16")}
SLICE = INT16 | {"Index": dtype("int32")}
GRID = vector("shape", 3, 400) + node("grid", "Reshape", "cut", "shape", **INT16)
# From "cut", whose rows a fused step leaves where they are, to "end"; and the same in NumPy.
AFTER_A_SLICE = {
    "queue": (node("end", "Identity", "cut", **INT16), lambda cut: cut),
    "reshape": (GRID.replace(quoted("grid"), quoted("end")), lambda cut: cut.reshape(-1, 3, 400)),
    "long slice": (sliced("end", "cut", 5, 1100), lambda cut: cut[:, 5:1105]),
    "run": (sliced("end", "cut", 5, 700), lambda cut: cut[:, 5:705]),
    "short slice": (sliced("end", "cut", 1190, 4), lambda cut: cut[:, 1190:1194]),
    "transpose": (
        GRID + vector("axes", 1, 0) + node("end", "Transpose", "grid", "axes", **INT16),
        lambda cut: cut.reshape(-1, 3, 400).transpose(0, 2, 1),
    ),
    "arithmetic": (node("end", "Maximum", "cut", "cut", **INT16), lambda cut: cut),
}


@pytest.mark.parametrize("fuse", [True, False])
@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("case", AFTER_A_SLICE)
def test_sliced_rows_are_those_of_numpy(record_file, open_session, case, declared, fuse):
    rows = np.random.default_rng(1).integers(0, 30_000, (700, 1203), np.int16)
    nodes, model = AFTER_A_SLICE[case]
    expected, types = model(rows[:, 2:1202]), dtypes("int16")
    shape = {"shapes": shapes(expected.shape[1:])} if declared else {}
    graph = (
        pipeline([record_file(map(bytes, rows))], 1).partition(f"node {{ name: {quoted('rows')}")[0]
        + node("raw", "DecodeRaw", "read:1", out_type=dtype("int16"))
        + sliced("cut", "raw", 2, 1200)
        + nodes
        + node("dense", "FIFOQueueV2", component_types=types, capacity=99, **shape)
        + node("dense/put", "QueueEnqueueV2", "dense", "end", Tcomponents=types)
        + node("out", "QueueDequeueV2", "dense", component_types=types)
    )
    session = open_session(graph, fuse=fuse)
    session.start_queue_runners()
    np.testing.assert_array_equal([session.run("out:0") for _ in rows], expected)
