#include "feedline/ops/families.h"
#include "feedline/ops/type_sets.h"

namespace feedline::ops {
namespace {

void DefineRefVariableOps(OpRegistry& ops) {
  ops.Add("VariableV2",
          "A tensor that lasts from one Run to the next. It has to be assigned before it is read.")
      .Output("ref: Ref(dtype)")
      .Attr("shape: shape")
      .Attr("dtype: type")
      .Attr("container: string = ''")
      .Attr("shared_name: string = ''")
      .Traits({Trait::kResource, Trait::kVariable})
      .BuilderName("Variable")
      .Alias("Variable");
  ops.Add("Assign",
          "Gives a variable a value which, with `validate_shape`, must have the shape it had.")
      .Input("ref: Ref(T)")
      .Input("value: T")
      .Output("output_ref: Ref(T)")
      .Attr("T: type")
      .Attr("validate_shape: bool = true")
      .Attr("use_locking: bool = true")
      .Traits({Trait::kStateful, Trait::kAssigns});
  ops.Add("AssignAdd", "Adds to a variable, atomically.")
      .Input("ref: Ref(T)")
      .Input("value: T")
      .Output("output_ref: Ref(T)")
      .Attr(TypeAttr("T", kNumberTypes))
      .Attr("use_locking: bool = false")
      .Traits({Trait::kStateful});
  ops.Add("AssignSub", "Subtracts from a variable, atomically.")
      .Input("ref: Ref(T)")
      .Input("value: T")
      .Output("output_ref: Ref(T)")
      .Attr(TypeAttr("T", kNumberTypes))
      .Attr("use_locking: bool = false")
      .Traits({Trait::kStateful});
  ops.Add("CountUpTo",
          "The value of a scalar variable, which it then increments. OUT_OF_RANGE once it has "
          "reached `limit`.")
      .Input("ref: Ref(T)")
      .Output("output: T")
      .Attr("limit: int")
      .Attr("T: {int32, int64}")
      .Traits({Trait::kStateful});
  ops.Add("IsVariableInitialized", "Whether a variable has been assigned.")
      .Input("ref: Ref(dtype)")
      .Output("is_initialized: bool")
      .Attr("dtype: type")
      .Traits({Trait::kObserves});
}

void DefineResourceVariableOps(OpRegistry& ops) {
  ops.Add("VarHandleOp", "The handle of a resource variable.")
      .Output("resource: resource")
      .Attr("container: string = ''")
      .Attr("shared_name: string = ''")
      .Attr("debug_name: string = ''")
      .Attr("dtype: type")
      .Attr("shape: shape")
      .Attr("allowed_devices: list(string) = []")
      .Traits({Trait::kResource, Trait::kVariable});
  ops.Add("AssignVariableOp", "Gives a resource variable a value.")
      .Input("resource: resource")
      .Input("value: dtype")
      .Attr("dtype: type")
      .Attr("validate_shape: bool = false")
      .Traits({Trait::kStateful, Trait::kAssigns});
  ops.Add("AssignAddVariableOp", "Adds to a resource variable, atomically.")
      .Input("resource: resource")
      .Input("value: dtype")
      .Attr("dtype: type")
      .Traits({Trait::kStateful});
  ops.Add("AssignSubVariableOp", "Subtracts from a resource variable, atomically.")
      .Input("resource: resource")
      .Input("value: dtype")
      .Attr("dtype: type")
      .Traits({Trait::kStateful});
  ops.Add("ReadVariableOp", "The value of a resource variable.")
      .Input("resource: resource")
      .Output("value: dtype")
      .Attr("dtype: type")
      .Traits({Trait::kObserves});
  ops.Add("ResourceCountUpTo", "CountUpTo for a resource variable.")
      .Input("resource: resource")
      .Output("output: T")
      .Attr("limit: int")
      .Attr("T: {int32, int64}")
      .Traits({Trait::kStateful});
  ops.Add("VarIsInitializedOp", "Whether a resource variable has been assigned.")
      .Input("resource: resource")
      .Output("is_initialized: bool")
      .Traits({Trait::kObserves});
}

}  // namespace

void DefineVariableOps(OpRegistry& ops) {
  DefineRefVariableOps(ops);
  DefineResourceVariableOps(ops);
}

}  // namespace feedline::ops
