// Calls, branches and loops, and what loops collect their results in.
#include "feedline/ops/families.h"
#include "feedline/ops/parts.h"

namespace feedline::ops {
namespace {

OpDef& Calls(OpDef& op) {
  return op.Input("input: Tin")
      .Output("output: Tout")
      .Attr("Tin: list(type) >= 0")
      .Attr("Tout: list(type) >= 0")
      .Traits({Trait::kCalls});
}

void DefineCalls(OpRegistry& ops) {
  Calls(AddHidden(ops, "PartitionedCall", "The results of the function `f`."))
      .Attr("f: func")
      .Alias("StatefulPartitionedCall");
  Calls(AddHidden(ops, "RemoteCall", "PartitionedCall, whatever device `target` names.")
            .Input("target: string"))
      .Attr("f: func");
  Calls(AddHidden(ops, "If", "Calls one of two functions. The builder's If makes them.")
            .Input("cond: Tcond"))
      .Attr("Tcond: type")
      .Attr("then_branch: func")
      .Attr("else_branch: func")
      .Alias("StatelessIf");
  Calls(AddHidden(ops, "Case", "Calls the branch of that index, or the last if there is none.")
            .Input("branch_index: int32"))
      .Attr("branches: list(func) >= 1")
      .Alias("StatelessCase");
  AddHidden(ops, "While",
            "Passes its tensors through `body` for as long as `cond` holds. The builder's While "
            "makes both. "
            "A loop of Enter, Merge, Switch and Exit is loaded as one.")
      .Input("input: T")
      .Output("output: T")
      .Attr("T: list(type) >= 0")
      .Attr("cond: func")
      .Attr("body: func")
      .Traits({Trait::kCalls})
      .Alias("StatelessWhile");
}

void DefineOptionals(OpRegistry& ops) {
  AddHidden(ops, "OptionalNone", "An optional with no value.").Output("optional: variant");
  AddHidden(ops, "OptionalFromValue", "An optional that holds `components`.")
      .Input("components: Toutput_types")
      .Output("optional: variant")
      .Attr("Toutput_types: list(type) >= 1");
  AddHidden(ops, "OptionalHasValue", "Whether an optional has a value.")
      .Input("optional: variant")
      .Output("has_value: bool");
  AddHidden(ops, "OptionalGetValue", "The value of an optional.")
      .Input("optional: variant")
      .Output("components: output_types")
      .Attr("output_types: list(type) >= 1");
}

OpDef& AddArrayUse(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return AddHidden(ops, name, doc).Input("handle: resource").Traits({Trait::kUsesScratch});
}

void DefineTensorArrays(OpRegistry& ops) {
  AddHidden(ops, "TensorArrayV3",
            "An array of tensors that lasts for one Run. Each is written once.")
      .Input("size: int32")
      .Output("handle: resource")
      .Output("flow: float")
      .Attr("dtype: type")
      .Attr("element_shape: shape = unknown")
      .Attr("dynamic_size: bool = false")
      .Attr("clear_after_read: bool = true")
      .Attr("identical_element_shapes: bool = false")
      .Traits({Trait::kUsesScratch});
  const auto writes = [](OpDef& op) {
    op.Input("value: T").Input("flow_in: float").Output("flow_out: float").Attr("T: type");
  };
  const auto reads = [](OpDef& op) -> OpDef& {
    return op.Input("flow_in: float").Output("value: dtype").Attr("dtype: type");
  };
  writes(AddArrayUse(ops, "TensorArrayWriteV3", "Sets an element of a tensor array.")
             .Input("index: int32"));
  writes(AddArrayUse(ops, "TensorArrayScatterV3", "Sets elements to the rows of `value`.")
             .Input("indices: int32"));
  reads(
      AddArrayUse(ops, "TensorArrayReadV3", "An element of a tensor array.").Input("index: int32"));
  reads(AddArrayUse(ops, "TensorArrayGatherV3", "Elements of a tensor array, stacked.")
            .Input("indices: int32"))
      .Attr("element_shape: shape = unknown");
  reads(AddArrayUse(ops, "TensorArrayConcatV3",
                    "All the elements, joined along their first dimension."))
      .Output("lengths: int64")
      .Attr("element_shape_except0: shape = unknown");
  AddArrayUse(ops, "TensorArraySizeV3", "The size of a tensor array.")
      .Input("flow_in: float")
      .Output("size: int32");
}

OpDef& AddListUse(OpRegistry& ops, std::string_view name, std::string_view doc) {
  return AddHidden(ops, name, doc).Input("input_handle: variant").Attr("element_dtype: type");
}

void DefineTensorLists(OpRegistry& ops) {
  const auto makes = [](OpDef& op) -> OpDef& {
    return op.Input("element_shape: shape_type")
        .Output("handle: variant")
        .Attr("element_dtype: type")
        .Attr("shape_type: {int32, int64}");
  };
  makes(AddHidden(ops, "EmptyTensorList", "A list of tensors that has none yet."))
      .Input("max_num_elements: int32");
  makes(AddHidden(ops, "TensorListReserve", "A list of so many tensors, none of them set."))
      .Input("num_elements: int32");
  makes(AddHidden(ops, "TensorListFromTensor", "A list of the rows of `tensor`.")
            .Input("tensor: element_dtype"));
  AddListUse(ops, "TensorListSetItem", "The list with one item replaced.")
      .Input("index: int32")
      .Input("item: element_dtype")
      .Output("output_handle: variant")
      .Attr("resize_if_index_out_of_bounds: bool = false");
  AddListUse(ops, "TensorListPushBack", "The list with one more item.")
      .Input("tensor: element_dtype")
      .Output("output_handle: variant");
  AddListUse(ops, "TensorListGetItem", "An item of a list. One that is not set is zeros.")
      .Input("index: int32")
      .Input("element_shape: int32")
      .Output("item: element_dtype");
  AddListUse(ops, "TensorListGather", "Some items of a list, stacked.")
      .Input("indices: int32")
      .Input("element_shape: int32")
      .Output("values: element_dtype");
  AddListUse(ops, "TensorListStack", "All the items of a list, stacked.")
      .Input("element_shape: int32")
      .Output("tensor: element_dtype")
      .Attr("num_elements: int = -1");
  AddListUse(ops, "TensorListConcatV2", "All the items, joined along their first dimension.")
      .Input("element_shape: shape_type")
      .Input("leading_dims: int64")
      .Output("tensor: element_dtype")
      .Output("lengths: int64")
      .Attr("shape_type: {int32, int64}");
  AddHidden(ops, "TensorListLength", "The number of items in a list.")
      .Input("input_handle: variant")
      .Output("length: int32");
}

}  // namespace

void DefineFunctionOps(OpRegistry& ops) {
  DefineCalls(ops);
  DefineOptionals(ops);
  DefineTensorArrays(ops);
  DefineTensorLists(ops);
}

}  // namespace feedline::ops
