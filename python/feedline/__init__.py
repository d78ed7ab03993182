"""TensorFlow's queue-and-reader input runtime, without TensorFlow."""

from feedline import errors
from feedline._graph import Graph, load_graph
from feedline._native import OpaqueTensor, __version__
from feedline._session import Session

__all__ = ["Graph", "OpaqueTensor", "Session", "__version__", "errors", "load_graph"]
