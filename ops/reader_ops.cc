#include "feedline/ops/families.h"
#include "feedline/ops/parts.h"

namespace feedline::ops {
namespace {

OpDef& AddReader(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return AddV2(ops, name, doc).Output("reader_handle: resource").Traits({Trait::kResource});
}

OpDef& AddUse(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return AddV2(ops, name, doc).Input("reader_handle: resource");
}

void DefineReaders(OpRegistry& ops) {
  AddNames(AddReader(ops, "TFRecordReader",
                     "A reader of TFRecord files, with keys `file:offset`. `compression_type` is "
                     "empty, GZIP, ZLIB or AUTO; `skip_damage`, which TensorFlow lacks, is how "
                     "many damaged ranges it may skip, or -1 for any number."))
      .Attr("compression_type: string = ''")
      .Attr("skip_damage: int = 0");
  AddNames(AddReader(ops, "TextLineReader",
                     "A reader of lines, without their LF or CRLF and with keys `file:line`. "
                     "`encoding`, which TensorFlow lacks, is empty, GZIP, ZLIB or AUTO.")
               .Attr("skip_header_lines: int = 0"))
      .Attr("encoding: string = 'AUTO'");
  AddNames(AddReader(ops, "FixedLengthRecordReader",
                     "A reader of records that start every `hop_bytes` (0 means `record_bytes`), "
                     "with keys `file:index`. `encoding` is empty, GZIP, ZLIB or AUTO, and a "
                     "partial last record is DATA_LOSS.")
               .Attr("header_bytes: int = 0")
               .Attr("record_bytes: int")
               .Attr("footer_bytes: int = 0")
               .Attr("hop_bytes: int = 0"))
      .Attr("encoding: string = ''");
  AddNames(AddReader(ops, "WholeFileReader",
                     "A reader that gives each file as one record, with its name as the key."));
  AddNames(AddReader(ops, "IdentityReader",
                     "A reader that gives each name as both key and value, and opens no file."));
  AddNames(ops.Add("LMDBReader",
                   "A reader of the keys and values of LMDB databases, each named by its folder or "
                   "its data file.")
               .Output("reader_handle: Ref(string)")
               .Traits({Trait::kResource}));
}

}  // namespace

void DefineReaderOps(OpRegistry& ops) {
  DefineReaders(ops);
  AddUse(ops, "ReaderRead",
         "The next record. Between files it takes a name from the queue, waiting for one.")
      .Input("queue_handle: resource")
      .Output("key: string")
      .Output("value: string")
      .Traits({Trait::kStateful, Trait::kDequeues});
  AddUse(ops, "ReaderReadUpTo",
         "The next `num_records` records, or fewer where their file ends or is damaged.")
      .Input("queue_handle: resource")
      .Input("num_records: int64")
      .Output("keys: string")
      .Output("values: string")
      .Traits({Trait::kStateful, Trait::kDequeues});
  AddUse(ops, "ReaderNumRecordsProduced", "How many records a reader has given.")
      .Output("records_produced: int64")
      .Traits({Trait::kObserves});
  AddUse(ops, "ReaderNumWorkUnitsCompleted", "How many files a reader has found the end of.")
      .Output("units_completed: int64")
      .Traits({Trait::kObserves});
  ops.Add("ReaderNumRangesSkipped",
          "How many damaged ranges a reader has skipped. TensorFlow has no such op.")
      .RefAlias("RefReaderNumRangesSkipped")
      .Input("reader_handle: resource")
      .Output("ranges_skipped: int64")
      .Traits({Trait::kObserves});
  AddUse(ops, "ReaderReset", "Abandons a reader's present file and zeroes its counters.")
      .Traits({Trait::kStateful});
  AddUse(ops, "ReaderSerializeState",
         "A reader's counters and its place in the present file, for ReaderRestoreState.")
      .Output("state: string")
      .Traits({Trait::kObserves});
  AddUse(ops, "ReaderRestoreState",
         "Puts a reader back where a state was saved. A state that is damaged, from another kind "
         "of reader or for a file that has changed is refused, and resets the reader.")
      .Input("state: string")
      .Traits({Trait::kStateful});
}

}  // namespace feedline::ops
