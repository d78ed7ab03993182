#include "feedline/runtime/import/tensor_proto.h"

#include <random>

#include "feedline/proto/tensor.pb.h"
#include "feedline/tests/support/status_matchers.h"
#include "google/protobuf/text_format.h"

namespace feedline {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)

constexpr TensorEncoding kEncodings[] = {TensorEncoding::kStandard, TensorEncoding::kContent,
                                         TensorEncoding::kFields};

StatusOr<Tensor> FromText(const std::string& text) {
  proto::TensorProto message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return TensorFromProto(message);
}

TEST(TensorProtoTest, WritesTheBytesThatTensorFlowWrites) {
  EXPECT_EQ(Must(SerializeTensorProto(Tensor::Scalar(-1))),
            "\x08\x03\x12\x00\x22\x04\xFF\xFF\xFF\xFF"s);
  EXPECT_EQ(Must(SerializeTensorProto(Tensor(DT_FLOAT, {0}))), "\x08\x01\x12\x02\x12\x00"s);
  EXPECT_EQ(Must(SerializeTensorProto(Tensor::String("xy"))), "\x08\x07\x12\x00\x42\x02xy"s);
}

TEST(TensorProtoTest, RandomNumbersSurviveEveryEncoding) {
  std::mt19937 random(1);
  for (const DataType dtype :
       {DT_BOOL, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64,
        DT_HALF, DT_BFLOAT16, DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}) {
    for (const Shape& shape : {Shape(), Shape{0, 2}, Shape{3, 5}}) {
      Tensor tensor(dtype, shape);
      for (size_t i = 0; i < tensor.byte_size(); ++i) {
        tensor.mutable_data()[i] = static_cast<char>(random() % (dtype == DT_BOOL ? 2 : 256));
      }
      for (const TensorEncoding encoding : kEncodings) {
        EXPECT_EQ(Must(ParseTensorProto(Must(SerializeTensorProto(tensor, encoding)))), tensor);
      }
    }
  }
}

TEST(TensorProtoTest, StringsAndVariantsSurviveEveryEncoding) {
  const Tensor strings = Tensor::Strings(std::vector{""s, "\0\xFF"s, std::string(300, 'x')});
  for (const TensorEncoding encoding : kEncodings) {
    const Tensor parsed = Must(ParseTensorProto(
        Must(SerializeTensorProto(VariantTensor({"kind", "data", {strings}}), encoding))));
    const Variant& variant = *parsed.scalar<const Variant*>();
    EXPECT_EQ(variant.type_name, "kind");
    EXPECT_EQ(variant.metadata, "data");
    EXPECT_EQ(variant.tensors, TensorList{strings});
    EXPECT_EQ(Must(ParseTensorProto(Must(SerializeTensorProto(strings, encoding)))), strings);
  }
}

TEST(TensorProtoTest, ShortListsRepeatTheirLastValue) {
  const std::string shape = " tensor_shape { dim { size: 5 } } ";
  EXPECT_EQ(Must(FromText("dtype: DT_INT32" + shape + "int_val: [1, 2]")),
            Tensor::Vector({1, 2, 2, 2, 2}));
  EXPECT_EQ(Must(FromText("dtype: DT_INT32" + shape)), Tensor::Vector({0, 0, 0, 0, 0}));
  EXPECT_EQ(Must(FromText("dtype: DT_STRING" + shape + "string_val: ['a', 'b']")),
            Tensor::Vector<std::string_view>({"a", "b", "b", "b", "b"}));
}

TEST(TensorProtoTest, ReadsTheOldEncodingOfBFloat16) {
  EXPECT_EQ(Must(FromText("dtype: DT_BFLOAT16 int_val: 16256")), Tensor::Scalar(BFloat16(1.0F)));
}

TEST(TensorProtoTest, RefusesElementsThatDoNotFitTheShape) {
  for (const char* text : {
           "int_val: 1",
           "dtype: DT_RESOURCE",
           "dtype: DT_QINT8",
           "dtype: DT_INT32 int_val: [1, 2]",
           "dtype: DT_INT32 tensor_content: 'abc'",
           "dtype: DT_BOOL tensor_content: '\\2'",
           "dtype: DT_COMPLEX64 scomplex_val: 1",
           "dtype: DT_STRING tensor_content: '\\5abc'",
           "dtype: DT_STRING tensor_content: '\\1abc'",
           "dtype: DT_INT32 tensor_shape { dim { size: -1 } }",
           "dtype: DT_STRING tensor_shape { dim { size: 99999999999 } } tensor_content: 'a'",
           "dtype: DT_INT8 tensor_shape { dim { size: 4294967296 } dim { size: 4294967296 } }",
       }) {
    EXPECT_TRUE(Fails(FromText(text), StatusCode::kInvalidArgument)) << text;
  }
}

TEST(TensorProtoTest, RefusesAHugeTensorBeforeAllocating) {
  EXPECT_TRUE(Fails(FromText("dtype: DT_INT64 tensor_shape { dim { size: 99999999999 } }"),
                    StatusCode::kResourceExhausted, {"FEEDLINE_MAX_TENSOR_BYTES"}));
  EXPECT_TRUE(Fails(FromText("dtype: DT_STRING tensor_shape { dim { size: 99999 } } string_val: '" +
                             std::string(99999, 'x') + "'"),
                    StatusCode::kResourceExhausted));
}

TEST(TensorProtoTest, LimitsVariantsNestedThroughTheirContent) {
  std::string bytes = Must(SerializeTensorProto(Tensor::Scalar(1)));
  for (int level = 0; level < 200; ++level) {
    proto::VariantTensorDataProto variant;
    ASSERT_TRUE(variant.add_tensors()->ParseFromString(bytes));
    proto::TensorProto holder;
    const std::string item = variant.SerializeAsString();
    ASSERT_OK(TensorToProto(Tensor::String(item), holder, TensorEncoding::kContent));
    holder.set_dtype(proto::DT_VARIANT);
    bytes = holder.SerializeAsString();
  }
  EXPECT_TRUE(Fails(ParseTensorProto(bytes), StatusCode::kResourceExhausted, {"NESTING"}));
}

TEST(TensorProtoTest, RefusesToSerializeAnObject) {
  EXPECT_TRUE(Fails(SerializeTensorProto(VariantTensor({"fn", "", {}, std::make_shared<int>()})),
                    StatusCode::kInvalidArgument, {"'fn'"}));
}

}  // namespace
}  // namespace feedline
