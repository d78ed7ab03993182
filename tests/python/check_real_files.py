"""Checks the loaders on public files that other projects wrote.

    check_real_files.py FOLDER

Compares CSV with Python's csv module, MNIST labels with plain slicing, LMDB with liblmdb, and
TFRecords with a plain reader of frames. If TensorFlow is installed, every feature is compared with
its protobuf classes too. Ends with "N passed, N failed".
"""

import csv
import ctypes
import ctypes.util
import gzip
import importlib.util
import itertools
import math
import struct
import sys
import traceback
from pathlib import Path

import feedline
import numpy as np


def contents(path):
    data = path.read_bytes()
    return gzip.decompress(data) if path.suffix == ".gz" else data


def frames(path):
    data, at, records = contents(path), 0, []
    while at < len(data):
        (length,) = struct.unpack_from("<Q", data, at)
        records.append(data[at + 12 : at + 12 + length])
        at += length + 16
    return records


def rows(columns):
    """A dict for each record, from each name to a flat list of its values or a list of frames."""
    lists = {
        name: column.to_list() if isinstance(column, feedline.Ragged) else column.tolist()
        for name, column in columns.items()
    }
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def flat(value):
    return [x for item in value for x in flat(item)] if isinstance(value, list) else [value]


def examples(path, schema, sequences):
    """The features and feature lists of each record that have values."""
    read = feedline.read_sequence_examples if sequences else feedline.read_examples
    for batch in read(path, schema=schema, batch_size=100):
        context, lists = map(rows, batch if sequences else (batch, {}))
        for features, listed in zip(context, lists or itertools.repeat({}), strict=False):
            yield (
                {name: flat(value) for name, value in features.items() if value != []},
                {name: list(map(flat, value)) for name, value in listed.items() if value},
            )


def tensorflow_examples(path):
    import tensorflow as tf

    def values(feature):
        kind = feature.WhichOneof("kind")
        return list(getattr(feature, kind).value) if kind else []

    for record in tf.data.TFRecordDataset(str(path), "GZIP" if path.suffix == ".gz" else ""):
        parsed = tf.train.SequenceExample.FromString(record.numpy())
        lists = parsed.feature_lists.feature_list
        yield (
            {name: values(f) for name, f in parsed.context.feature.items() if values(f)},
            {name: list(map(values, f.feature)) for name, f in lists.items() if f.feature},
        )


def check_tfrecords(path):
    expected = frames(path)
    assert list(np.concatenate(list(feedline.read_records(path)))) == expected
    assert list(feedline.RecordFile(path)) == expected
    sequences = path.parent.name == "sequence"
    inferred = list(examples(path, None, sequences))
    assert len(inferred) == len(expected)
    for schema in path.parent.glob("*schema*"):
        assert list(examples(path, schema, sequences)) == inferred
    if importlib.util.find_spec("tensorflow"):
        assert inferred == list(tensorflow_examples(path))


def check_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        expected = list(csv.DictReader(file))
    found = [row for batch in feedline.read_csv(path) for row in rows(batch)]
    for want, got in zip(expected, found, strict=True):
        assert list(want) == list(got)
        for text, value in zip(want.values(), got.values(), strict=True):
            if isinstance(value, bytes):
                assert value == text.encode()
            else:
                assert math.isnan(value) if text in ("", "NA") else value == float(text)


def check_mnist(path):
    found = np.concatenate(list(feedline.read_fixed_length(path, 1, header_bytes=8)))
    assert found.tobytes() == contents(path)[8:]


def liblmdb_entries(path):
    class Value(ctypes.Structure):
        _fields_ = [("size", ctypes.c_size_t), ("data", ctypes.c_void_p)]

    lmdb, out = ctypes.CDLL(ctypes.util.find_library("lmdb")), ctypes.byref
    env, transaction, cursor = (ctypes.c_void_p() for _ in range(3))
    database, key, value = ctypes.c_uint(), Value(), Value()
    no_subdir, read_only, no_lock, step_next = 0x4000, 0x20000, 0x400000, 8
    assert lmdb.mdb_env_create(out(env)) == 0
    assert lmdb.mdb_env_open(env, bytes(path), no_subdir | read_only | no_lock, 0) == 0
    assert lmdb.mdb_txn_begin(env, None, read_only, out(transaction)) == 0
    assert lmdb.mdb_dbi_open(transaction, None, 0, out(database)) == 0
    assert lmdb.mdb_cursor_open(transaction, database, out(cursor)) == 0
    while lmdb.mdb_cursor_get(cursor, out(key), out(value), step_next) == 0:
        yield {
            "key": ctypes.string_at(key.data, key.size),
            "value": ctypes.string_at(value.data, value.size),
        }


def check_lmdb(path):
    expected = list(liblmdb_entries(path))
    assert expected
    assert [row for batch in feedline.read_lmdb(path.parent) for row in rows(batch)] == expected
    first, second = (feedline.read_lmdb(path, batch_size=1, shuffle=2) for _ in range(2))
    found = rows(next(first))
    second.load_state_dict(first.state_dict())
    found += [row for batch in second for row in rows(batch)]
    assert sorted(found, key=lambda row: row["key"]) == expected


def main(folder):
    checks = {
        "*tfrecord*": check_tfrecords,
        "*.csv": check_csv,
        "*-idx1-ubyte*": check_mnist,
        "*.mdb": check_lmdb,
    }
    passed = failed = 0
    for pattern, check in checks.items():
        for path in sorted(Path(folder).rglob(pattern)):
            try:
                check(path)
                passed += 1
            except Exception:
                print(f"FAIL {path}\n{traceback.format_exc()}")
                failed += 1
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
