#include "feedline/runtime/import/expected_tensor.h"

#include "feedline/proto/in_arena.h"
#include "feedline/proto/parsing.h"
#include "feedline/proto/tensor.pb.h"
#include "feedline/runtime/import/tensor_proto.h"

namespace feedline {

StatusOr<Tensor> ParseExpectedTensor(std::string_view bytes, DataType dtype,
                                     const PartialShape& shape) {
  google::protobuf::Arena arena;
  auto& message = proto::NewIn<proto::TensorProto>(arena);
  if (!proto::ParseBinary(bytes, message)) {
    return errors::InvalidArgument("expected a serialized tensor, found ", Quote(bytes, 60));
  }
  const auto found_type = static_cast<DataType>(message.dtype());
  const PartialShape found_shape = ShapeFromProto(message.tensor_shape());
  if (found_type != dtype || !found_shape.has_rank() || !shape.Accepts(found_shape.dims())) {
    return errors::InvalidArgument("expected a tensor of ", dtype, shape, ", found ", found_type,
                                   found_shape);
  }
  return TensorFromProto(message);
}

}  // namespace feedline
