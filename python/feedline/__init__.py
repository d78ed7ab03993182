"""TensorFlow's queue-and-reader input runtime, without TensorFlow."""

from feedline import _fsspec, _native, errors
from feedline._datasets import DatasetLoader, Sparse, from_tf_dataset, load_dataset, save_tf_dataset
from feedline._features import Feature, Image
from feedline._graph import Graph, load_graph
from feedline._loader import DamageWarning, Loader
from feedline._native import OpaqueTensor, __version__
from feedline._options import set_fetch_budget
from feedline._ragged import Ragged
from feedline._readers import (
    mix,
    parse_examples,
    read_csv,
    read_examples,
    read_files,
    read_fixed_length,
    read_lines,
    read_lmdb,
    read_records,
    read_sequence_examples,
)
from feedline._record_file import RecordFile
from feedline._records import RecordWriter, encode_example
from feedline._session import Session
from feedline._tables import to_arrow, to_pandas
from feedline._tfds import read_steps, read_tfds
from feedline._writing import write_examples

__all__ = [
    "DamageWarning",
    "DatasetLoader",
    "Feature",
    "Graph",
    "Image",
    "Loader",
    "OpaqueTensor",
    "Ragged",
    "RecordFile",
    "RecordWriter",
    "Session",
    "Sparse",
    "__version__",
    "encode_example",
    "errors",
    "from_tf_dataset",
    "load_dataset",
    "load_graph",
    "mix",
    "parse_examples",
    "read_csv",
    "read_examples",
    "read_files",
    "read_fixed_length",
    "read_lines",
    "read_lmdb",
    "read_records",
    "read_sequence_examples",
    "read_steps",
    "read_tfds",
    "save_tf_dataset",
    "set_fetch_budget",
    "to_arrow",
    "to_pandas",
    "write_examples",
]

_native.set_default_storage(_fsspec.FsspecStorage({}))
