// Rules for constants, control flow, queues, readers, parsers and images.
#include "feedline/ops/shapes/rule.h"

namespace feedline::shapes {
namespace {

const Ints& AnyVector() {
  static const Ints* const dims = new Ints{kUnknown};
  return *dims;
}

void Constant(Site& site) {
  const auto value = site.attr<Tensor>("value");
  Fact& out = site.output();
  out.shape = FromPartial(value.shape());
  if (value.num_elements() > int64_t{kMaxValues}) return;
  if (value.dtype() == DT_INT32) {
    out.values = Ints(value.flat<int32_t>().begin(), value.flat<int32_t>().end());
  } else if (value.dtype() == DT_INT64) {
    out.values = Ints(value.flat<int64_t>().begin(), value.flat<int64_t>().end());
  }
}

// What all the branches agree on.
void Merge(Site& site) {
  MaybeInts shape = site.shape(0);
  for (int i = 1; shape && i < site.num_inputs(); ++i) {
    const MaybeInts& other = site.shape(i);
    if (!other || other->size() != shape->size()) shape.reset();
    for (size_t axis = 0; shape && axis < shape->size(); ++axis) {
      if ((*shape)[axis] != (*other)[axis]) (*shape)[axis] = kUnknown;
    }
  }
  site.output(0).shape = shape;
  site.output(1).shape = Ints();
}

void Queue(Site& site) {
  site.output().shape = Ints();
  for (const PartialShape& shape : site.attr<PartialShapeList>("shapes")) {
    site.output().contents.push_back(FromPartial(shape));
  }
}

void Dequeue(Site& site, const Ints& leading) {
  const std::vector<MaybeInts>& rows = site.input(0).contents;
  for (int i = 0; i < std::ssize(rows); ++i) site.output(i).shape = Join(leading, rows[i]);
}

// The outputs of the sparse features, and then of the dense ones, for a batch of that shape.
void ParseExamples(Site& site, const MaybeInts& batch) {
  const auto sparse = static_cast<int>(site.attr<DataTypeList>("sparse_types").size());
  const int64_t rank = batch ? std::ssize(*batch) + 1 : kUnknown;
  for (int i = 0; i < sparse; ++i) {
    site.output(i).shape = Ints{kUnknown, rank};
    site.output(sparse + i).shape = AnyVector();
    site.output(2 * sparse + i).shape = Ints{rank};
  }
  int next = 3 * sparse;
  for (const PartialShape& shape : site.attr<PartialShapeList>("dense_shapes")) {
    site.output(next++).shape = Join(batch, FromPartial(shape));
  }
  while (next < site.num_outputs()) site.output(next++).shape = AnyVector();
}

// Of the context's features and the dense feature lists.
void ParseSequenceExamples(Site& site, const MaybeInts& batch) {
  const auto count = [&](std::string_view attr) {
    return static_cast<int>(site.attr<DataTypeList>(attr).size());
  };
  int next = 3 * count("context_sparse_types");
  for (const PartialShape& shape : site.attr<PartialShapeList>("context_dense_shapes")) {
    site.output(next++).shape = Join(batch, FromPartial(shape));
  }
  next += 2 * count("context_ragged_value_types");
  next += 3 * count("feature_list_sparse_types");
  for (const PartialShape& shape : site.attr<PartialShapeList>("feature_list_dense_shapes")) {
    site.output(next++).shape = Join(Join(batch, AnyVector()), FromPartial(shape));
  }
}

void DecodeImage(Site& site) {
  const auto channels = site.attr<int64_t>("channels");
  site.output().shape = Ints{kUnknown, kUnknown, channels > 0 ? channels : kUnknown};
}

void Resize(Site& site) {
  const Ints size = *Combine(Ints(2, kUnknown), site.values(1));
  const Ints images = *Combine(Ints(4, kUnknown), site.shape(0));
  site.output().shape = Ints{images[0], size[0], size[1], images[3]};
}

void AddControlRules(Rules& rules) {
  rules.Add({"Const"}, Constant);
  rules.Add({"Identity", "RefIdentity", "IdentityN", "FakeQueue"}, [](Site& site) {
    for (int i = 0; i < site.num_outputs(); ++i) site.output(i) = site.input(i);
  });
  rules.Add({"Switch", "RefSwitch"},
            [](Site& site) { site.output(0) = site.output(1) = site.input(0); });
  rules.Add({"Merge", "RefMerge"}, Merge);
  rules.Add({"Placeholder", "PlaceholderWithDefault"},
            [](Site& site) { site.SetAllShapes(FromPartial(site.attr<PartialShape>("shape"))); });
  rules.Add({"EnsureShape"}, [](Site& site) {
    site.SetAllShapes(Combine(FromPartial(site.attr<PartialShape>("shape")), site.shape(0)));
  });
  rules.Add({"VariableV2"}, [](Site& site) {
    // The older Variable op wrote an unknown shape as a scalar.
    const auto shape = site.attr<PartialShape>("shape");
    if (shape != Shape()) site.SetAllShapes(FromPartial(shape));
  });
  rules.Add({"VarHandleOp"}, [](Site& site) {
    site.output() = {Ints(), std::nullopt, {FromPartial(site.attr<PartialShape>("shape"))}};
  });
  rules.Add({"Assign"}, [](Site& site) { site.SetAllShapes(site.shape(1)); });
  rules.Add({"ReadVariableOp"}, [](Site& site) { Dequeue(site, {}); });
}

void AddQueueRules(Rules& rules) {
  rules.Add({"FIFOQueueV2", "PaddingFIFOQueueV2", "RandomShuffleQueueV2"}, Queue);
  rules.Add({"PriorityQueueV2"}, [](Site& site) {
    site.output().contents.emplace_back(Ints());
    Queue(site);
  });
  rules.Add({"IteratorGetNext"}, [](Site& site) {
    const auto shapes = site.attr<PartialShapeList>("output_shapes");
    for (int i = 0; i < std::ssize(shapes); ++i) site.output(i).shape = FromPartial(shapes[i]);
  });
  rules.Add({"QueueDequeueV2"}, [](Site& site) { Dequeue(site, {}); });
  rules.Add({"QueueDequeueManyV2"}, [](Site& site) { Dequeue(site, {site.scalar(1)}); });
  rules.Add({"QueueDequeueUpToV2"}, [](Site& site) { Dequeue(site, AnyVector()); });
}

void AddParserRules(Rules& rules) {
  rules.Add({"ParseExampleV2"}, [](Site& site) { ParseExamples(site, site.shape(0)); });
  rules.Add({"ParseExample"},
            [](Site& site) { ParseExamples(site, Combine(AnyVector(), site.shape(0))); });
  rules.Add({"ParseSingleExample"}, [](Site& site) { ParseExamples(site, Ints()); });
  rules.Add({"ParseSequenceExample", "ParseSequenceExampleV2", "ParseSingleSequenceExample"},
            [](Site& site) { ParseSequenceExamples(site, site.shape(0)); });
  rules.Add({"DecodeRaw"},
            [](Site& site) { site.output().shape = Join(site.shape(0), AnyVector()); });
  rules.Add({"SerializeSparse"}, [](Site& site) { site.output().shape = Ints{3}; });
  rules.Add({"SerializeManySparse"}, [](Site& site) { site.output().shape = Ints{kUnknown, 3}; });
  rules.Add({"DeserializeSparse", "DeserializeManySparse", "TakeManySparseFromTensorsMap",
             "StringSplit", "StringSplitV2"},
            [](Site& site) {
              site.SetAllShapes(AnyVector());
              site.output().shape = Ints{kUnknown, kUnknown};
            });
}

}  // namespace

void AddInputRules(Rules& rules) {
  AddControlRules(rules);
  AddQueueRules(rules);
  AddParserRules(rules);
  rules.Add({"ReaderReadV2", "ReaderNumRecordsProducedV2", "ReaderNumWorkUnitsCompletedV2",
             "ReaderSerializeStateV2", "QueueSizeV2", "QueueIsClosedV2", "ReadFile",
             "ShardedFilename", "ShardedFilespec", "SerializeTensor", "CountUpTo",
             "ResourceCountUpTo", "AddSparseToTensorsMap", "CompressElement"},
            [](Site& site) { site.SetAllShapes(Ints()); });
  rules.Add({"ReaderReadUpToV2", "MatchingFiles", "AddManySparseToTensorsMap"},
            [](Site& site) { site.SetAllShapes(AnyVector()); });
  rules.Add({"DecodeJpeg", "DecodePng", "DecodeBmp"}, DecodeImage);
  rules.Add({"DecodeGif"}, [](Site& site) {
    site.output().shape = Ints{kUnknown, kUnknown, kUnknown, 3};
  });
  rules.Add({"ResizeBilinear", "ResizeNearestNeighbor", "ResizeArea", "ResizeBicubic"}, Resize);
}

}  // namespace feedline::shapes
