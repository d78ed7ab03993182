// The ops of an image pipeline on a chunk of CIFAR-sized rows: in one batched call (batched:1), and
// in a call for each row (batched:0). The rate is in rows.
#include <benchmark/benchmark.h>

#include <string>
#include <utility>
#include <vector>

#include "feedline/kernels/families.h"
#include "feedline/ops/standard_ops.h"

namespace feedline {
namespace {

constexpr int64_t kRows = 16;

struct Input {
  Tensor row;
  bool stacked = false;
};

struct Case {
  std::string label;
  std::string op;
  std::vector<Input> inputs;
  std::vector<std::pair<std::string, AttrValue>> attrs;
};

Input Stacked(DataType dtype, const Shape& shape) {
  return {Tensor::Zeros(dtype, shape).value(), true};
}

Input Shared(std::initializer_list<int32_t> values) { return {Tensor::Vector(values)}; }

std::vector<Case> Cases() {
  const Input bytes = Stacked(DT_UINT8, {32, 32, 3});
  const Input floats = Stacked(DT_FLOAT, {24, 24, 3});
  const Input scalar = Stacked(DT_FLOAT, {});
  const std::pair<std::string, AttrValue> index = {"Index", DT_INT32};
  return {
      {"record",
       "StridedSlice",
       {Stacked(DT_UINT8, {3073}), Shared({1}), Shared({3073}), Shared({1})},
       {index}},
      {"planes", "Transpose", {Stacked(DT_UINT8, {3, 32, 32}), Shared({1, 2, 0})}},
      {"rows", "Transpose", {bytes, Shared({1, 0, 2})}},
      {"bytes", "Cast", {bytes}, {{"SrcT", DT_UINT8}, {"DstT", DT_FLOAT}}},
      {"crop",
       "Slice",
       {Stacked(DT_FLOAT, {32, 32, 3}), Stacked(DT_INT32, {3}), Shared({24, 24, 3})},
       {index}},
      {"flip", "ReverseV2", {floats, Shared({1})}},
      {"scalar", "Mul", {floats, scalar}},
      {"channels", "Sub", {floats, Stacked(DT_FLOAT, {3})}},
      {"tiny", "Add", {scalar, scalar}},
      {"image", "Mean", {floats, Shared({0, 1, 2})}},
      {"channels", "Mean", {floats, Shared({0, 1})}},
      {"tiny", "RandomUniform", {Shared({3})}, {{"dtype", DT_FLOAT}}},
  };
}

void Run(benchmark::State& state, const KernelRegistry& kernels, const Case& test) {
  const bool batched = state.range(0) != 0;
  NodeDef def{"node", test.op, std::vector<std::string>(test.inputs.size(), "input"), {}};
  def.attrs.Set("T", test.inputs[0].row.dtype());
  for (const auto& [name, value] : test.attrs) def.attrs.Set(name, value);
  const Node node = Node::Resolve(def, ops::StandardOps()).value();
  const KernelPtr kernel = (*kernels.Find(test.op))(node).value();

  TensorList inputs;
  std::vector<uint8_t> stacked;
  for (const Input& input : test.inputs) {
    inputs.push_back(batched && input.stacked ? Repeat(input.row, kRows).value() : input.row);
    stacked.push_back(input.stacked ? 1 : 0);
  }
  std::vector<const Tensor*> pointers;
  for (const Tensor& input : inputs) pointers.push_back(&input);
  ResourceManager resources;
  const Environment environment{.resources = &resources};
  Tensor output;
  const uint8_t used = 1;
  KernelFrame frame{.inputs = pointers,
                    .outputs = {&output, 1},
                    .used = &used,
                    .environment = &environment,
                    .rows = batched ? kRows : 1,
                    .stacked = stacked.data()};
  KernelContext context(frame);
  for (auto _ : state) {
    const Status status = batched ? kernel->ComputeBatch(context) : kernel->Compute(context);
    if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
    output = Tensor();
  }
  state.SetItemsProcessed(state.iterations() * frame.rows);
}

}  // namespace
}  // namespace feedline

int main(int argc, char** argv) {
  feedline::KernelRegistry kernels;
  feedline::RegisterArrayKernels(kernels);
  feedline::RegisterMathKernels(kernels);
  feedline::RegisterRandomKernels(kernels);
  for (const feedline::Case& test : feedline::Cases()) {
    benchmark::RegisterBenchmark(
        (test.op + "/" + test.label).c_str(),
        [&kernels, test](benchmark::State& state) { Run(state, kernels, test); })
        ->ArgName("batched")
        ->DenseRange(0, 1);
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}
