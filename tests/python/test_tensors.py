"""Values on their way into and out of a session."""

import gc
import pathlib

import feedline
import ml_dtypes
import numpy as np
import pytest
from feedline import errors
from support import const, dtype, dtypes, echo, fifo, int32, node

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
TYPES = {name: name for name in ["bool", "half", "double", "complex64", "complex128", *INTEGERS]}
TYPES |= {"float": "float32", "bfloat16": ml_dtypes.bfloat16}


@pytest.mark.parametrize("name", TYPES)
def test_every_type_and_layout_comes_back(open_session, name):
    session = open_session(echo(name))
    cube = np.random.default_rng(1).integers(0, 100, (2, 3, 4)).astype(TYPES[name])
    for value in [cube, cube.T, cube[:, ::2], cube[:0], cube[0, 0, 0, ...]]:
        result = session.run("y:0", {"x:0": value})
        assert type(result) is np.ndarray
        assert (result.dtype, result.shape) == (value.dtype, value.shape)
        assert result.tobytes() == value.tobytes()


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("int64", 3, 3),
        ("int32", [[1.0], [2.0]], [[1], [2]]),
        ("int32", np.array([1, 2], ">i4"), [1, 2]),
        ("uint8", [], []),
        ("uint64", [1, 2**64 - 1], [1, 2**64 - 1]),
        ("bool", [0, 1], [False, True]),
        ("float", 0.1, float(np.float32(0.1))),
        ("float", [True, 2**24], [1.0, 2.0**24]),
        ("half", float("inf"), float("inf")),
        ("bfloat16", [1, 2.5], [1.0, 2.5]),
        ("double", 1 + 0j, 1.0),
        ("complex64", 2, 2 + 0j),
        ("string", "é", "é".encode()),
        ("string", b"\xff\0", b"\xff\0"),
        ("string", bytearray(b"ab"), b"ab"),
        ("string", [[b"a\0"], ["b"]], [[b"a\0"], [b"b"]]),
        ("string", np.array(["a", "é"]), [b"a", "é".encode()]),
        ("string", np.array([[b"a", b"b"], [b"c", b"d"]]).T, [[b"a", b"c"], [b"b", b"d"]]),
        ("string", [pathlib.Path("a/b"), np.array(b"c", object)], [b"a/b", b"c"]),
        ("string", [], []),
    ],
)
def test_feeds_are_converted(open_session, name, value, expected):
    result = open_session(echo(name)).run("y:0", {"x:0": value})
    assert result.dtype == np.dtype(TYPES.get(name, object))
    assert result.tolist() == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("int32", 1.5),
        ("int32", 2**31),
        ("int32", float("nan")),
        ("int64", 2**70),
        ("int64", np.array(2.0**63)),
        ("uint64", -1),
        ("bool", 2),
        ("float", 2**24 + 1),
        ("double", 2**53 + 1),
        ("float", 1e300),
        ("float", 1j),
        ("float", "1.5"),
        ("float", None),
        ("int32", [[1], [2, 3]]),
        ("string", 1),
        ("string", [[b"a"], [b"b", b"c"]]),
        ("variant", 1),
    ],
)
def test_a_feed_that_would_change_is_refused(open_session, name, value):
    with pytest.raises(errors.InvalidArgumentError, match=f"'x:0' takes {name}"):
        open_session(echo(name)).run("y:0", {"x:0": value})


def test_feeding_leaves_the_callers_array_alone_and_copies_it(open_session):
    session = open_session(fifo("numbers", "int64", [2]) + fifo("words", "string", [1]))
    numbers, words = np.array([1, 2]), np.array(["a"], object)
    session.run(["numbers/put", "words/put"], {"numbers/in:0": numbers, "words/in:0": words})
    numbers[:] = 0
    assert words[0] == "a"
    assert session.run("numbers/take:0").tolist() == [1, 2]


def test_writing_to_a_result_changes_nothing_else(open_session):
    session = open_session(const("c", "int64", [100], np.arange(100).tobytes()) + echo("int64"))
    session.run("c:0")[:] = -1
    assert session.run("c:0").tolist() == list(range(100))
    first, second = session.run(["y:0", "y:0"], {"x:0": [1, 2]})
    first[:] = 0
    assert second.tolist() == [1, 2]


def test_a_batch_is_not_copied_and_outlives_its_session(open_session):
    many = node("many", "QueueDequeueManyV2", "q", "n", component_types=dtypes("int64"))
    session = open_session(fifo("q", "int64", [1000]) + int32("n", 2) + many)
    rows = np.arange(2000).reshape(2, 1000)
    for row in rows:
        session.run("q/put", {"q/in:0": row})
    batch = session.run("many:0")
    session.close()
    gc.collect()
    assert not batch.flags.owndata
    assert batch.flags.writeable and batch.flags.c_contiguous and batch.flags.aligned
    assert np.array_equal(batch, rows)


def test_a_handle_can_be_fed_back(open_session):
    handle_input = node("handle", "Placeholder", dtype=dtype("resource"))
    session = open_session(fifo("q", "int32") + handle_input + node("n", "QueueSizeV2", "handle"))
    handle, _ = session.run(["q:0", "q/put"], {"q/in:0": 7})
    assert isinstance(handle, feedline.OpaqueTensor)
    assert (handle.dtype, handle.shape) == ("resource", ())
    assert session.run("n:0", {"handle:0": handle}) == 1
    with pytest.raises(errors.InvalidArgumentError, match="resource"):
        session.run("q/put", {"q/in:0": handle})
