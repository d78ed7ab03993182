// What loops read from and collect into: tensor arrays and lists of tensors.
#include <algorithm>
#include <ranges>

#include "feedline/kernels/control/tensor_list.h"
#include "feedline/kernels/extra_families.h"
#include "feedline/runtime/resource/tensor_array.h"

namespace feedline {
namespace {

StatusOr<int32_t> Number(const Tensor& tensor, std::string_view name, int32_t lowest = INT32_MIN) {
  if (tensor.rank() == 0 && tensor.scalar<int32_t>() >= lowest) return tensor.scalar<int32_t>();
  return errors::InvalidArgument(name, " must be a scalar", lowest == 0 ? " of at least 0" : "",
                                 ", found ", tensor);
}

// What both say.
StatusOr<PartialShape> Merged(const PartialShape& first, const PartialShape& second) {
  if (first.IsCompatibleWith(second)) return first.MergedWith(second);
  return errors::InvalidArgument("expected items of shape ", first, ", found ", second);
}

StatusOr<Tensor> ZerosOf(DataType dtype, const PartialShape& shape) {
  if (shape.IsFullyDefined()) return Tensor::Zeros(dtype, shape.dims());
  return errors::InvalidArgument("there is no item to tell the shape from, which is only known as ",
                                 shape);
}

// An item that is no tensor counts as zeros.
StatusOr<Tensor> StackItems(TensorList items, DataType dtype, PartialShape shape) {
  if (items.empty())
    return ZerosOf(dtype, shape.has_rank() ? PartialShape(shape.dims().WithLeading(0)) : shape);
  for (const Tensor& item : items) {
    if (!item.valid()) continue;
    FL_ASSIGN_OR_RETURN(shape, Merged(shape, item.shape()));
  }
  if (!std::ranges::all_of(items, &Tensor::valid)) {
    FL_ASSIGN_OR_RETURN(const Tensor zeros, ZerosOf(dtype, shape));
    std::ranges::replace_if(items, std::not_fn(&Tensor::valid), zeros);
  }
  return Stack(items);
}

// Sets the joined items and their lengths.
Status ConcatItems(const TensorList& items, DataType dtype, const PartialShape& row_shape,
                   KernelContext& context) {
  TensorList rows;
  std::vector<int64_t> lengths;
  PartialShape shape = row_shape;
  for (const Tensor& item : items) {
    if (item.rank() == 0)
      return errors::InvalidArgument("item ", lengths.size(),
                                     " is a scalar or not set, and cannot be joined");
    FL_ASSIGN_OR_RETURN(shape, Merged(shape, item.shape().WithoutLeading()));
    for (int64_t row = 0; row < item.dim(0); ++row) rows.push_back(item.Row(row));
    lengths.push_back(item.dim(0));
  }
  FL_ASSIGN_OR_RETURN(context.outputs()[0], StackItems(std::move(rows), dtype, shape));
  context.set_output(1, Tensor::Vector<int64_t>(lengths));
  return OkStatus();
}

StatusOr<TensorArray*> ArrayOf(const Node& node, const KernelContext& context) {
  TensorArray* const array = TensorArray::Behind(context.input(0));
  if (array == nullptr) return errors::InvalidArgument("expected the handle of a tensor array");
  const auto* wanted = std::get_if<DataType>(node.attrs.Find("dtype"));
  if (wanted == nullptr || *wanted == array->options().dtype) return array;
  return errors::InvalidArgument("expected a tensor array of ", *wanted, ", found one of ",
                                 array->options().dtype);
}

Status NewArray(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const int32_t size, Number(context.input(0), "size", 0));
  context.set_output(
      0, HandleTensor(std::make_shared<TensorArray>(TensorArray::Options{
             node.attr<DataType>("dtype"), size, node.attr<PartialShape>("element_shape"),
             node.attr<bool>("dynamic_size"), node.attr<bool>("clear_after_read"),
             node.attr<bool>("identical_element_shapes")})));
  context.set_output(1, Tensor::Scalar(0.0F));
  return OkStatus();
}

Status WriteArray(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(TensorArray* const array, ArrayOf(node, context));
  FL_ASSIGN_OR_RETURN(const int32_t index, Number(context.input(1), "index"));
  context.set_output(0, context.input(3));
  return array->Write(index, context.input(2));
}

Status ScatterArray(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(TensorArray* const array, ArrayOf(node, context));
  const Tensor& indices = context.input(1);
  const Tensor& rows = context.input(2);
  if (indices.rank() != 1 || rows.rank() == 0 || rows.dim(0) != indices.dim(0)) {
    return errors::InvalidArgument("expected an index for each row, found the shapes ",
                                   indices.shape(), " and ", rows.shape());
  }
  for (int64_t i = 0; i < rows.dim(0); ++i)
    FL_RETURN_IF_ERROR(array->Write(indices.flat<int32_t>()[i], rows.Row(i)));
  context.set_output(0, context.input(3));
  return OkStatus();
}

Status ReadArray(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(TensorArray* const array, ArrayOf(node, context));
  FL_ASSIGN_OR_RETURN(const int32_t index, Number(context.input(1), "index"));
  FL_ASSIGN_OR_RETURN(context.outputs()[0], array->Read(index));
  return OkStatus();
}

Status GatherArray(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(TensorArray* const array, ArrayOf(node, context));
  FL_ASSIGN_OR_RETURN(const PartialShape shape, Merged(array->options().element_shape,
                                                       node.attr<PartialShape>("element_shape")));
  TensorList items;
  for (const int32_t index : context.input(1).flat<int32_t>()) {
    FL_ASSIGN_OR_RETURN(items.emplace_back(), array->Read(index, shape));
  }
  if (items.empty() && !shape.IsFullyDefined()) {  // TensorFlow's code.
    return errors::Unimplemented("cannot stack no elements, whose shape is only known as ", shape);
  }
  FL_ASSIGN_OR_RETURN(context.outputs()[0],
                      StackItems(std::move(items), node.outputs[0].dtype, shape));
  return OkStatus();
}

Status ConcatArray(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(TensorArray* const array, ArrayOf(node, context));
  TensorList items;
  for (int64_t index = 0, size = array->options().size; index < size; ++index) {
    FL_RETURN_IF_ERROR(context.CheckInterrupted());
    FL_ASSIGN_OR_RETURN(items.emplace_back(), array->Read(index));
  }
  return ConcatItems(items, node.outputs[0].dtype, node.attr<PartialShape>("element_shape_except0"),
                     context);
}

Status ArraySize(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const TensorArray* const array, ArrayOf(node, context));
  context.set_output(0, Tensor::Scalar(static_cast<int32_t>(array->options().size)));
  return OkStatus();
}

// A scalar stands for any rank.
PartialShape ShapeIn(const Tensor& sizes) {
  if (sizes.rank() == 0) return {};
  Shape shape;
  for (int64_t i = 0; i < sizes.num_elements(); ++i) {
    shape.Append(sizes.dtype() == DT_INT32 ? sizes.flat<int32_t>()[i] : sizes.flat<int64_t>()[i]);
  }
  return shape;
}

StatusOr<ListOfTensors> ListOf(const Node& node, const KernelContext& context) {
  FL_ASSIGN_OR_RETURN(ListOfTensors list, ListOfTensors::From(context.input(0)));
  const auto wanted = node.attr<DataType>("element_dtype");
  if (wanted == list.dtype()) return list;
  return errors::InvalidArgument("expected a list of ", wanted, ", found one of ", list.dtype());
}

template <typename Indices>
StatusOr<TensorList> ItemsAt(const ListOfTensors& list, const Indices& indices) {
  TensorList items;
  for (const int64_t index : indices) {
    FL_RETURN_IF_ERROR(ScopedInterruption::Check());
    FL_ASSIGN_OR_RETURN(items.emplace_back(), list.Get(index));
  }
  return items;
}

auto AllOf(const ListOfTensors& list) { return std::views::iota(int64_t{0}, list.size()); }

template <typename Indices>
StatusOr<Tensor> StackAt(const ListOfTensors& list, const Indices& indices, const Tensor& sizes) {
  FL_ASSIGN_OR_RETURN(const PartialShape shape, Merged(list.item_shape(), ShapeIn(sizes)));
  FL_ASSIGN_OR_RETURN(TensorList items, ItemsAt(list, indices));
  return StackItems(std::move(items), list.dtype(), shape);
}

Status NewList(const Node& node, KernelContext& context) {
  const bool is_empty = node.op->name == "EmptyTensorList";
  FL_ASSIGN_OR_RETURN(const int32_t size,
                      is_empty ? 0 : Number(context.input(1), "num_elements", 0));
  context.set_output(
      0, ListOfTensors(node.attr<DataType>("element_dtype"), ShapeIn(context.input(0)), size)
             .ToVariant());
  return OkStatus();
}

Status ListOfRows(const Node& /*node*/, KernelContext& context) {
  const Tensor& rows = context.input(0);
  if (rows.rank() == 0) return errors::InvalidArgument("a scalar has no rows to make a list of");
  ListOfTensors list(rows.dtype(), ShapeIn(context.input(1)), 0);
  for (int64_t row = 0; row < rows.dim(0); ++row) {
    FL_RETURN_IF_ERROR(context.CheckInterrupted());
    FL_RETURN_IF_ERROR(list.Set(row, rows.Row(row), /*grows=*/true));
  }
  context.set_output(0, list.ToVariant());
  return OkStatus();
}

Status SetItem(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(ListOfTensors list, ListOf(node, context));
  FL_ASSIGN_OR_RETURN(const int32_t index, Number(context.input(1), "index"));
  FL_RETURN_IF_ERROR(
      list.Set(index, context.input(2), node.attr<bool>("resize_if_index_out_of_bounds")));
  context.set_output(0, list.ToVariant());
  return OkStatus();
}

Status PushBack(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(ListOfTensors list, ListOf(node, context));
  FL_RETURN_IF_ERROR(list.Set(list.size(), context.input(1), /*grows=*/true));
  context.set_output(0, list.ToVariant());
  return OkStatus();
}

Status GetItem(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const ListOfTensors list, ListOf(node, context));
  FL_ASSIGN_OR_RETURN(const int32_t index, Number(context.input(1), "index"));
  FL_ASSIGN_OR_RETURN(context.outputs()[0], list.Get(index));
  if (context.outputs()[0].valid()) return OkStatus();
  FL_ASSIGN_OR_RETURN(PartialShape shape, Merged(list.item_shape(), ShapeIn(context.input(2))));
  FL_ASSIGN_OR_RETURN(const TensorList others,
                      shape.IsFullyDefined() ? TensorList() : ItemsAt(list, AllOf(list)));
  if (const auto other = std::ranges::find_if(others, &Tensor::valid); other != others.end())
    shape = other->shape();
  FL_ASSIGN_OR_RETURN(context.outputs()[0], ZerosOf(list.dtype(), shape));
  return OkStatus();
}

Status GatherList(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const ListOfTensors list, ListOf(node, context));
  FL_ASSIGN_OR_RETURN(context.outputs()[0],
                      StackAt(list, context.input(1).flat<int32_t>(), context.input(2)));
  return OkStatus();
}

Status StackList(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const ListOfTensors list, ListOf(node, context));
  if (const int64_t expected = node.attr<int64_t>("num_elements");
      expected >= 0 && expected != list.size()) {
    return errors::InvalidArgument("expected a list of ", expected, " items, found ", list.size());
  }
  FL_ASSIGN_OR_RETURN(context.outputs()[0], StackAt(list, AllOf(list), context.input(1)));
  return OkStatus();
}

Status ConcatList(const Node& node, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const ListOfTensors list, ListOf(node, context));
  FL_ASSIGN_OR_RETURN(const TensorList items, ItemsAt(list, AllOf(list)));
  const PartialShape shape = ShapeIn(context.input(1));
  const bool has_rows = shape.has_rank() && shape.dims().rank() > 0;
  return ConcatItems(items, list.dtype(),
                     has_rows ? PartialShape(shape.dims().WithoutLeading()) : PartialShape(),
                     context);
}

Status ListLength(const Node& /*node*/, KernelContext& context) {
  FL_ASSIGN_OR_RETURN(const ListOfTensors list, ListOfTensors::From(context.input(0)));
  context.set_output(0, Tensor::Scalar(static_cast<int32_t>(list.size())));
  return OkStatus();
}

}  // namespace

void RegisterCollectingKernels(KernelRegistry& kernels) {
  kernels.AddFunction("TensorArrayV3", NewArray);
  kernels.AddFunction("TensorArrayWriteV3", WriteArray);
  kernels.AddFunction("TensorArrayScatterV3", ScatterArray);
  kernels.AddFunction("TensorArrayReadV3", ReadArray);
  kernels.AddFunction("TensorArrayGatherV3", GatherArray);
  kernels.AddFunction("TensorArrayConcatV3", ConcatArray);
  kernels.AddFunction("TensorArraySizeV3", ArraySize);
  kernels.AddFunction("EmptyTensorList", NewList);
  kernels.AddFunction("TensorListReserve", NewList);
  kernels.AddFunction("TensorListFromTensor", ListOfRows);
  kernels.AddFunction("TensorListSetItem", SetItem);
  kernels.AddFunction("TensorListPushBack", PushBack);
  kernels.AddFunction("TensorListGetItem", GetItem);
  kernels.AddFunction("TensorListGather", GatherList);
  kernels.AddFunction("TensorListStack", StackList);
  kernels.AddFunction("TensorListConcatV2", ConcatList);
  kernels.AddFunction("TensorListLength", ListLength);
}

}  // namespace feedline
