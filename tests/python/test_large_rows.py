"""Long rows are copied in other ways than short ones, and arrive the same."""

import random

import feedline
import numpy as np
import pytest
from support import dtype, dtypes, int32, node, pipeline, shapes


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
