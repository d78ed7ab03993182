"""Measures feedline.beam.ReadExamples beside Beam's ReadFromTFRecord and protobuf's parser.

    bench/run beam_source [COPIES]

Both read one file, which is COPIES times the tabular workload, on FnApiRunner in this process, and
add up one feature. The time is the whole pipeline's. Exits 1 if feedline is not ten times as fast.
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import apache_beam as beam
import feedline.beam
import google_crc32c
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner
from tensorflow.core.example.example_pb2 import Example
from workloads import WORKLOADS


def with_beam(pipeline: Any, path: str) -> Any:
    examples = pipeline | beam.io.ReadFromTFRecord(path) | beam.Map(Example.FromString)
    return examples | beam.Map(
        lambda example: example.features.feature["cat_0"].int64_list.value[0]
    )


def with_feedline(pipeline: Any, path: str) -> Any:
    batches = pipeline | feedline.beam.ReadExamples(path)
    return batches | beam.Map(lambda batch: int(batch["cat_0"].sum()))


def run(read: Any, path: str) -> tuple[float, str]:
    """The seconds and the sum."""
    began = time.perf_counter()
    with beam.Pipeline(FnApiRunner(), PipelineOptions([])) as pipeline:
        total = read(pipeline, path) | beam.CombineGlobally(sum)
        total | beam.io.WriteToText(path + ".sum", shard_name_template="")
    return time.perf_counter() - began, Path(path + ".sum").read_text()


def main() -> int:
    if google_crc32c.implementation != "c":
        sys.exit("google-crc32c lacks its native code, which would be unfair to Beam")
    copies, work = int(sys.argv[1]) if sys.argv[1:] else 20, WORKLOADS["tabular"]
    work.prepare()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large")
        with path.open("wb") as file:
            for part in work.paths * copies:
                file.write(Path(part).read_bytes())
        print(f"{work.records * copies:,} records, {path.stat().st_size / 1e9:.1f} GB")
        (theirs, expected), (ours, found) = run(with_beam, str(path)), run(with_feedline, str(path))
    if found != expected:
        sys.exit(f"the sums differ: {found} and {expected}")
    for name, seconds in ("ReadFromTFRecord and protobuf", theirs), ("ReadExamples", ours):
        print(f"{name}: {seconds:.1f} s, {work.records * copies / seconds:,.0f} records a second")
    print(f"{theirs / ours:.1f} times as fast")
    return int(theirs < 10 * ours)


if __name__ == "__main__":
    sys.exit(main())
