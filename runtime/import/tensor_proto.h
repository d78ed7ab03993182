// Tensors and shapes to and from TensorFlow's messages. To use a message itself, include
// "feedline/proto/tensor.pb.h".
#ifndef FEEDLINE_RUNTIME_IMPORT_TENSOR_PROTO_H_
#define FEEDLINE_RUNTIME_IMPORT_TENSOR_PROTO_H_

#include <string>
#include <string_view>

#include "feedline/runtime/tensor/tensor.h"

namespace feedline {

namespace proto {
class TensorProto;
class TensorShapeProto;
}  // namespace proto

// Where a message keeps its elements. Each gives the bytes that TensorFlow gives.
enum class TensorEncoding {
  kStandard,  // As SerializeTensor: kFields for strings and kContent for the rest.
  kContent,   // In tensor_content.
  kFields,    // In float_val, string_val and so on.
};

// Reads any encoding; the result shares nothing with `message`. INVALID_ARGUMENT if the elements do
// not fit the shape. Sizes are checked before anything is allocated.
StatusOr<Tensor> TensorFromProto(const proto::TensorProto& message);

// Replaces `message`. Fails for resource handles and for variants that hold a C++ object.
Status TensorToProto(const Tensor& tensor, proto::TensorProto& message,
                     TensorEncoding encoding = TensorEncoding::kStandard);

// The same, from and to a serialized message.
StatusOr<Tensor> ParseTensorProto(std::string_view bytes);
StatusOr<std::string> SerializeTensorProto(const Tensor& tensor,
                                           TensorEncoding encoding = TensorEncoding::kStandard);

// Neither checks the dimensions.
PartialShape ShapeFromProto(const proto::TensorShapeProto& message);
void ShapeToProto(const PartialShape& shape, proto::TensorShapeProto& message);

}  // namespace feedline

#endif  // FEEDLINE_RUNTIME_IMPORT_TENSOR_PROTO_H_
