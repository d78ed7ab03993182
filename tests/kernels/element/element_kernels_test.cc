#include <random>

#include "feedline/kernels/families.h"
#include "feedline/proto/element.pb.h"
#include "feedline/runtime/import/tensor_proto.h"
#include "feedline/tests/support/op_tester.h"

namespace feedline {
namespace {

using std::string_view_literals::operator""sv;

const KernelRegistry& Kernels() {
  static const KernelRegistry kernels = [] {
    KernelRegistry registry;
    RegisterElementKernels(registry);
    return registry;
  }();
  return kernels;
}

Tensor Compress(const TensorList& components) {
  return Must(OpTester(Kernels(), "CompressElement").Run(components))[0];
}

StatusOr<TensorList> Uncompress(const Tensor& element, const DataTypeList& dtypes) {
  return OpTester(Kernels(), "UncompressElement",
                  {{"output_types", dtypes}, {"output_shapes", PartialShapeList(dtypes.size())}})
      .Run({element});
}

Tensor Element(const std::string& message) {
  return VariantTensor({"tensorflow.data.CompressedElement", message});
}

TensorList Components() {
  return {Tensor::Vector({1, 2}), Tensor::Vector({"ab"sv, "c"sv}), Tensor(DT_FLOAT, {0}),
          Tensor(DT_STRING, {0})};
}
DataTypeList Types() { return {DT_INT32, DT_STRING, DT_FLOAT, DT_STRING}; }

TEST(Element, ExchangesBytesWithTensorFlow) {
  // SerializeTensor(CompressElement(Components())) in TensorFlow 2.19.
  constexpr std::string_view kStored =
      "\x08\x15\x12\x00\"`_\n!tensorflow.data.CompressedElement\x12:\n\r\x0b(\x01\x00\x00\x00\x02"
      "\x00\x00\x00"
      "abc\x12\x0b\x08\x03\x12\x04\x12\x02\x08\x02\"\x01\x08\x12\x0c\x08\x07\x12\x04\x12\x02\x08"
      "\x02\"\x02\x02\x01\x12\x06\x08\x01\x12\x02\x12\x00\x12\x06\x08\x07\x12\x02\x12\x00"sv;
  EXPECT_EQ(Must(SerializeTensorProto(Compress(Components()))), kStored);
  EXPECT_EQ(Must(Uncompress(Must(ParseTensorProto(kStored)), Types())), Components());
}

TEST(Element, ShrinksRepetitiveDataAndNests) {
  const Tensor zeros = Must(Tensor::Zeros(DT_INT64, {100000}));
  const Tensor inner = Compress({zeros});
  EXPECT_LT(inner.scalar<const Variant*>()->metadata.size(), zeros.byte_size() / 20);
  const TensorList outer = Must(Uncompress(Compress({inner}), {DT_VARIANT}));
  EXPECT_EQ(Must(Uncompress(outer[0], {DT_INT64}))[0], zeros);
}

TEST(Element, RefusesOtherTypesAndVariants) {
  const Tensor element = Compress({Tensor::Scalar(1)});
  EXPECT_TRUE(
      Fails(Uncompress(element, {DT_FLOAT}), StatusCode::kFailedPrecondition, {"float", "int32"}));
  EXPECT_TRUE(Fails(Uncompress(element, {DT_INT32, DT_INT32}), StatusCode::kFailedPrecondition));
  EXPECT_TRUE(Fails(Uncompress(VariantTensor({"other"}), {DT_INT32}), StatusCode::kInvalidArgument,
                    {"'other'"}));
}

TEST(Element, RefusesMetadataThatDoesNotFit) {
  proto::CompressedElement good;
  ASSERT_TRUE(good.ParseFromString(Compress(Components()).scalar<const Variant*>()->metadata));
  const auto refused = [&](const auto& change, std::string_view words) {
    proto::CompressedElement bad = good;
    change(bad);
    return Fails(Uncompress(Element(bad.SerializeAsString()), Types()), StatusCode::kInternal,
                 {words});
  };
  const auto set_length = [](uint64_t length) {
    return [=](auto& bad) { bad.mutable_component_metadata(1)->set_uncompressed_bytes(0, length); };
  };
  const auto set_size = [](int64_t size) {
    return [=](auto& bad) {
      bad.mutable_component_metadata(0)->mutable_tensor_shape()->mutable_dim(0)->set_size(size);
    };
  };
  EXPECT_TRUE(refused([](auto& bad) { bad.set_version(1); }, "version"));
  EXPECT_TRUE(refused([](auto& bad) { bad.set_data("\xff\xff\xff\x7f"); }, "length"));
  EXPECT_TRUE(refused([](auto& bad) { bad.mutable_data()->pop_back(); }, "Snappy"));
  EXPECT_TRUE(refused(set_length(UINT64_MAX), "more data"));
  EXPECT_TRUE(refused(set_length(1), "no component"));
  EXPECT_TRUE(refused(set_size(int64_t{1} << 40), "cannot be"));
  EXPECT_TRUE(refused(set_size(-1), "shape"));
}

TEST(Element, MutatedMessagesGiveTheRightTypesOrAnError) {
  const std::string good = Compress(Components()).scalar<const Variant*>()->metadata;
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string mutated = good;
    mutated[random() % good.size()] = static_cast<char>(random());
    const StatusOr<TensorList> result = Uncompress(Element(mutated), Types());
    for (size_t i = 0; result.ok() && i < result->size(); ++i) {
      EXPECT_EQ(Must((*result)[i].Clone()).dtype(), Types()[i]);
    }
  }
}

}  // namespace
}  // namespace feedline
