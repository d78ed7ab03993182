"""Writes small graphs and TFRecord files, and runs the command line."""

import json
import struct
import subprocess
import sys

COMMAND = [sys.executable, "-m", "feedline"]


def command(*words, **options):
    """Runs `feedline WORDS` to its end."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([*COMMAND, *map(str, words)], encoding="utf-8", timeout=60, **options)


def json_lines(text):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return [json.loads(line, parse_constant=refuse) for line in text.splitlines()]


def _crc_of_byte(value):
    for _ in range(8):
        value = value >> 1 ^ (0x82F63B78 if value & 1 else 0)
    return value


_CRC_TABLE = [_crc_of_byte(value) for value in range(256)]


def _masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = _CRC_TABLE[(crc ^ byte) & 0xFF] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def frame(record):
    length = struct.pack("<Q", len(record))
    return length + _masked_crc(length) + record + _masked_crc(record)


def write_records(path, records):
    with open(path, "wb") as file:
        file.writelines(map(frame, records))


def quoted(text):
    data = text if isinstance(text, bytes) else str(text).encode()
    return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'


def dims(shape):
    return " ".join(f"dim {{ size: {size} }}" for size in shape)


def dtype(name):
    return f"type: DT_{name.upper()}"


def dtypes(*names):
    return f"list {{ {' '.join(map(dtype, names))} }}"


def shapes(*each):
    return "list { " + " ".join(f"shape {{ {dims(shape)} }}" for shape in each) + " }"


def node(name, op, *inputs, **attrs):
    """A node as text. An attr is an integer or the text of an AttrValue."""
    parts = [f"name: {quoted(name)}", f'op: "{op}"', *(f'input: "{each}"' for each in inputs)]
    for key, value in attrs.items():
        text = f"i: {value}" if isinstance(value, int) else value
        parts.append(f'attr {{ key: "{key}" value {{ {text} }} }}')
    return f"node {{ {' '.join(parts)} }}\n"


def const(name, type_name, shape, content):
    """A constant from its raw bytes or, for strings, from a list of them."""
    if type_name == "string":
        values = " ".join(f"string_val: {quoted(each)}" for each in content)
    else:
        values = f"tensor_content: {quoted(content)}"
    tensor = f"dtype: DT_{type_name.upper()} tensor_shape {{ {dims(shape)} }} {values}"
    return node(name, "Const", dtype=dtype(type_name), value=f"tensor {{ {tensor} }}")


def int32(name, value):
    return const(name, "int32", [], struct.pack("<i", value))


def echo(type_name):
    """A graph in which y:0 is what x:0 is fed."""
    placeholder = node("x", "Placeholder", dtype=dtype(type_name))
    return placeholder + node("y", "Identity", "x", T=dtype(type_name))


def fifo(name, type_name, shape=()):
    """A queue with the nodes NAME/in, NAME/put, NAME/take and NAME/size."""
    types = dtypes(type_name)
    return (
        node(name, "FIFOQueueV2", component_types=types, shapes=shapes(shape), capacity=10)
        + node(f"{name}/in", "Placeholder", dtype=dtype(type_name))
        + node(f"{name}/put", "QueueEnqueueV2", name, f"{name}/in", Tcomponents=types)
        + node(f"{name}/take", "QueueDequeueV2", name, component_types=types)
        + node(f"{name}/size", "QueueSizeV2", name)
    )


def pipeline(files, batch_size, pool=0):
    """A graph whose batch:0 holds the records of `files`: once each, through a seeded shuffle pool
    of `pool` rows if that is not 0."""
    strings, scalars = dtypes("string"), shapes(())
    kind = "RandomShuffleQueueV2" if pool else "FIFOQueueV2"
    shuffle = {"min_after_dequeue": pool, "seed": 1, "seed2": 2} if pool else {}
    return (
        const("files", "string", [len(files)], files)
        # As string_input_producer does it: the second count fails, which ends the input.
        + node("epochs", "VariableV2", dtype=dtype("int32"), shape="shape { }")
        + int32("zero", 0)
        + node("epochs/Assign", "Assign", "epochs", "zero", T=dtype("int32"))
        + node("count", "CountUpTo", "epochs", T=dtype("int32"), limit=1)
        + node("epoch", "Identity", "files", "^count", T=dtype("string"))
        + node("names", "FIFOQueueV2", component_types=strings, shapes=scalars, capacity=32)
        + node("names/put", "QueueEnqueueManyV2", "names", "epoch", Tcomponents=strings)
        + node("reader", "TFRecordReaderV2")
        + node("read", "ReaderReadV2", "reader", "names")
        + node("rows", kind, component_types=strings, shapes=scalars, capacity=pool + 32, **shuffle)
        + node("rows/put", "QueueEnqueueV2", "rows", "read:1", Tcomponents=strings)
        + int32("batch_size", batch_size)
        + node("batch", "QueueDequeueUpToV2", "rows", "batch_size", component_types=strings)
    )
