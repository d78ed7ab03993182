"""Input past a limit is refused under a 1 GiB memory cap, and input below them does not pile up."""

import gzip
import os
import resource
import struct
import subprocess

import pytest
import support
from support import command, const, dtype, dtypes, node, pipeline, shapes, write_records

GIB = 1 << 30
BOMB = gzip.compress(b"a" * (8 << 20)) * 200  # 1.6 GB once inflated.


def capped(which, most):
    return lambda: resource.setrlimit(which, (most, most))


def run(graph, fetch="out:0", limit=(resource.RLIMIT_AS, GIB), **options):
    return command("run", graph, "--fetch", fetch, preexec_fn=capped(*limit), **options)


def assert_refused(done, variable):
    assert done.returncode == 1, done.stderr
    assert f"FEEDLINE_MAX_{variable}" in done.stderr


def reading(reader, path, **attrs):
    """A graph whose out:1 is a record of the file."""
    strings = dtypes("string")
    return (
        node("names", "FIFOQueueV2", component_types=strings, shapes=shapes(()), capacity=1)
        + node("put", "QueueEnqueueV2", "names", "name", Tcomponents=strings)
        + const("name", "string", [], [path])
        + node("reader", reader, **attrs)
        + node("out", "ReaderReadV2", "reader", "names")
    )


@pytest.fixture
def graph(tmp_path):
    def write(text):
        (tmp_path / "graph").write_text(text)
        return tmp_path / "graph"

    return write


@pytest.mark.parametrize("reader", ["TFRecordReaderV2", "WholeFileReaderV2"])
def test_a_huge_record(tmp_path, graph, reader):
    length = struct.pack("<Q", 3 * GIB)
    (tmp_path / "huge").write_bytes(length + support._masked_crc(length))
    os.truncate(tmp_path / "huge", 4 * GIB)
    done = run(graph(reading(reader, tmp_path / "huge")), "out:1")
    assert_refused(done, "RECORD_BYTES")
    assert "huge" in done.stderr


def test_an_endless_line_in_a_small_gzip_file(tmp_path, graph):
    (tmp_path / "bomb").write_bytes(BOMB)
    path = graph(reading("TextLineReaderV2", tmp_path / "bomb"))
    done = run(path, "out:1")
    assert_refused(done, "RECORD_BYTES")
    assert "line 1 at offset 0" in done.stderr
    lowered = {**os.environ, "FEEDLINE_MAX_RECORD_BYTES": "9000000"}
    assert_refused(run(path, "out:1", env=lowered), "RECORD_BYTES")


def test_a_string_that_inflates_without_end(tmp_path, graph):
    (tmp_path / "bomb").write_bytes(BOMB)
    text = const("name", "string", [], [tmp_path / "bomb"]) + node("read", "ReadFile", "name")
    text += node("out", "DecodeCompressed", "read", compression_type='s: "GZIP"')
    assert_refused(run(graph(text)), "INFLATED_BYTES")


def test_a_huge_tensor(graph):
    value = "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 99999999999 } } float_val: 1 }"
    assert_refused(
        run(graph(node("out", "Const", dtype=dtype("float"), value=value))), "TENSOR_BYTES"
    )


def test_a_huge_or_deep_graph_file(graph):
    path = graph('node { name: "out" }\n')
    os.truncate(path, 3 * GIB)
    assert_refused(run(path), "GRAPH_BYTES")
    assert_refused(run(graph('node { name: "out" ' + "x { " * 100_000)), "NESTING")


def test_a_limit_can_be_changed(tmp_path, graph):
    write_records(tmp_path / "data", [b"x" * 2000])
    path = graph(pipeline([tmp_path / "data"], 1))
    for most, exit_code in [("1999", 1), ("2000", 0)]:
        environment = {**os.environ, "FEEDLINE_MAX_RECORD_BYTES": most}
        assert run(path, "batch:0", env=environment).returncode == exit_code


def test_thousands_of_files_need_few_descriptors(tmp_path, graph):
    paths = [tmp_path / f"{number}" for number in range(3000)]
    for path in paths:
        write_records(path, [b"a", b"b"])
    done = run(graph(pipeline(paths, 100, pool=500)), "batch:0", (resource.RLIMIT_NOFILE, 24))
    assert done.returncode == 0, done.stderr
    assert "6,000 rows" in done.stderr


def test_memory_does_not_grow_with_the_input(tmp_path, graph):
    write_records(tmp_path / "one", [b"x" * 750])
    (tmp_path / "data").write_bytes((tmp_path / "one").read_bytes() * 20_000)

    def peak_kib(copies):
        path = graph(pipeline([tmp_path / "data"] * copies, 256, pool=5000))
        words = [*support.COMMAND, "run", path, "--fetch", "batch:0"]
        with subprocess.Popen(words, stderr=subprocess.PIPE) as process:
            assert f"{20_000 * copies:,} rows".encode() in process.stderr.read()
            return os.wait4(process.pid, 0)[2].ru_maxrss

    assert peak_kib(60) < peak_kib(3) + 20_000
