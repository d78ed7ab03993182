#include <mutex>

#include "feedline/formats/example/parser.h"
#include "feedline/kernels/example/outputs.h"
#include "feedline/kernels/example/signature.h"
#include "feedline/kernels/families.h"

namespace feedline {
namespace example_ops {
namespace {

// Serves all six ops.
class ParseKernel : public Kernel {
 public:
  static StatusOr<KernelPtr> Create(const Node& node) {
    FL_ASSIGN_OR_RETURN(Signature signature, Signature::Of(node));
    return std::make_unique<ParseKernel>(std::move(signature));
  }

  explicit ParseKernel(Signature signature) : signature_(std::move(signature)) {}

  Status Compute(KernelContext& context) const override { return Parse(context, false); }

  bool has_batched_form() const override { return true; }
  Status ComputeBatch(KernelContext& context) const override {
    // Names serve only in errors, which the executor gets from Compute, so they may be stacked too.
    for (int i = 0; i < context.num_inputs(); ++i) {
      if (i != signature_.names_input && context.is_stacked(i) != (i == 0)) return DeclineBatch();
    }
    return Parse(context, true);
  }

 private:
  // A parser, with copies of the inputs that it was made from.
  struct Compiled {
    ExampleParser parser;
    TensorList inputs;
    bool single;
  };

  Status Parse(KernelContext& context, bool stacked) const {
    FL_RETURN_IF_ERROR(CheckShapes(context, stacked));
    const bool single = context.input(0).rank() == (stacked ? 1 : 0);
    FL_ASSIGN_OR_RETURN(const auto compiled, ParserFor(context, single));
    ExampleFault fault;
    const auto columns = compiled->parser.Parse(context.input(0).flat<std::string_view>(), &fault);
    if (columns.ok()) return SetOutputs(*columns, context, stacked);
    if (stacked || fault.row < 0) return columns.status();
    const int names = signature_.names_input;
    if (names >= 0 && context.input(names).num_elements() > 0) {
      const std::string_view name = context.input(names).flat<std::string_view>()[fault.row];
      if (!name.empty()) return WithContext(columns.status(), Cat("record ", Quote(name)));
    }
    if (context.input(0).num_elements() == 1) return columns.status();
    return WithContext(columns.status(), Cat("row ", fault.row, " of the batch"));
  }

  Status CheckShapes(const KernelContext& context, bool stacked) const {
    const auto shape_of = [&](int index) {
      const Shape& shape = context.input(index).shape();
      return stacked && context.is_stacked(index) ? shape.WithoutLeading() : shape;
    };
    const Shape records = shape_of(0);
    const bool scalar = signature_.takes_scalar;
    const bool vector = signature_.takes_vector;
    if (!(scalar && records.rank() == 0) && !(vector && records.rank() == 1)) {
      return errors::InvalidArgument("serialized: expected ", scalar ? "a scalar" : "",
                                     scalar && vector ? " or " : "", vector ? "a vector" : "",
                                     ", found shape ", records);
    }
    if (signature_.names_input < 0) return OkStatus();
    const Shape names = shape_of(signature_.names_input);
    if (names.num_elements() == 0 || names == records) return OkStatus();
    if (signature_.is_sequence && names.num_elements() == records.num_elements()) return OkStatus();
    return errors::InvalidArgument("expected no names or one for each record, shape ", records,
                                   ", found shape ", names);
  }

  bool ShapesParser(int input) const { return input != 0 && input != signature_.names_input; }

  // Keys and defaults are nearly always constants, so the last parser is kept.
  StatusOr<std::shared_ptr<const Compiled>> ParserFor(const KernelContext& context,
                                                      bool single) const {
    std::unique_lock lock(mutex_);
    std::shared_ptr<const Compiled> compiled = last_;
    lock.unlock();
    bool current = compiled != nullptr && compiled->single == single;
    for (int i = 0; current && i < context.num_inputs(); ++i) {
      current = !ShapesParser(i) || compiled->inputs[i] == context.input(i);
    }
    if (current) return compiled;

    FL_ASSIGN_OR_RETURN(ExampleParser parser, signature_.Compile(context.inputs(), single));
    TensorList inputs(context.num_inputs());
    for (int i = 0; i < context.num_inputs(); ++i) {
      if (!ShapesParser(i)) continue;
      FL_ASSIGN_OR_RETURN(inputs[i], context.input(i).Clone());
    }
    compiled =
        std::make_shared<const Compiled>(Compiled{std::move(parser), std::move(inputs), single});
    lock.lock();
    return last_ = compiled;
  }

  Status SetOutputs(std::span<const FeatureColumn> columns, KernelContext& context,
                    bool stacked) const {
    OutputWriter writer(context, stacked);
    int first_output = 0;
    for (int index = 0; index < kNumGroups; ++index) {
      const FeatureGroup& group = signature_.groups[index];
      const int size = static_cast<int>(group.size());
      for (int i = 0; i < size; ++i) {
        FL_RETURN_IF_ERROR(SetFeature(index, i, columns[i], first_output + i, context, writer));
      }
      const int outputs_each[kNumGroups] = {3, 1, 2, 3, signature_.has_list_lengths ? 2 : 1, 3};
      first_output += size * outputs_each[index];
      columns = columns.subspan(size);
    }
    return OkStatus();
  }

  // The outputs of feature `i` of a group start at `output` and are the group's size apart.
  Status SetFeature(int group_index, int i, const FeatureColumn& column, int output,
                    const KernelContext& context, OutputWriter& writer) const {
    const FeatureGroup& group = signature_.groups[group_index];
    const int second = output + static_cast<int>(group.size());
    const int third = second + static_cast<int>(group.size());
    if (group_index == kDense && column.value_splits == nullptr) {
      writer.Fixed(column, group.types[i], group.shapes[i].dims(), output);
      return OkStatus();
    }
    const Tensor values = writer.Values(column, group.types[i]);
    switch (group_index) {
      case kDense:
        return writer.Padded(column, values, group.shapes[i].dims().WithoutLeading(),
                             &context.input(signature_.first_default_input + i), output);
      case kDenseLists:
        if (signature_.has_list_lengths) FL_RETURN_IF_ERROR(writer.FrameCounts(column, second));
        return writer.Padded(column, values, group.shapes[i].dims(), nullptr, output);
      case kSparse:
      case kSparseLists:
        writer.ByValues(column, values, second);
        return writer.Sparse(column, output, third);
      default:
        writer.ByValues(column, values, output);
        FL_RETURN_IF_ERROR(writer.RecordSplits(column, group.split_types[i], second));
        if (group_index == kRagged) return OkStatus();
        return writer.FrameSplits(column, group.split_types[i], third);
    }
  }

  const Signature signature_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Compiled> last_;
};

}  // namespace
}  // namespace example_ops

void RegisterExampleKernels(KernelRegistry& kernels) {
  for (const char* op :
       {"ParseExample", "ParseExampleV2", "ParseSingleExample", "ParseSequenceExample",
        "ParseSequenceExampleV2", "ParseSingleSequenceExample"}) {
    kernels.Add<example_ops::ParseKernel>(op);
  }
}

}  // namespace feedline
