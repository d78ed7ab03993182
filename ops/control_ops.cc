#include "feedline/ops/families.h"

namespace feedline::ops {

void DefineControlOps(OpRegistry& ops) {
  ops.Add("Const", "A constant tensor.")
      .Output("output: dtype")
      .Attr("value: tensor")
      .Attr("dtype: type")
      .Traits({Trait::kConstant})
      .BuilderName("");
  ops.Add("Placeholder", "A tensor that each Run has to feed.")
      .Output("output: dtype")
      .Attr("dtype: type")
      .Attr("shape: shape = unknown")
      .Traits({Trait::kNeedsFeed})
      .Alias("PlaceholderV2");
  ops.Add("PlaceholderWithDefault", "Its input, unless a Run feeds it.")
      .Input("input: dtype")
      .Output("output: dtype")
      .Attr("dtype: type")
      .Attr("shape: shape");
  ops.Add("NoOp", "Does nothing. It groups the nodes that it has control edges from.");
  ops.Add("Identity", "Its input.")
      .Input("input: T")
      .Output("output: T")
      .Attr("T: type")
      .Alias("StopGradient")
      .Alias("PreventGradient")
      .Alias("Snapshot");
  ops.Add("RefIdentity", "Its input, still as a reference.")
      .Input("input: Ref(T)")
      .Output("output: Ref(T)")
      .Attr("T: type")
      .BuilderName("");
  ops.Add("IdentityN", "Its inputs.").Input("input: T").Output("output: T").Attr("T: list(type)");
  ops.Add("Assert", "Fails with INVALID_ARGUMENT, showing `data`, unless `condition` holds.")
      .Input("condition: bool")
      .Input("data: T")
      .Attr("T: list(type) >= 1")
      .Attr("summarize: int = 3");
  ops.Add("Switch", "Passes `data` to the output that `pred` picks. The other output is dead.")
      .Input("data: T")
      .Input("pred: bool")
      .Output("output_false: T")
      .Output("output_true: T")
      .Attr("T: type");
  ops.Add("RefSwitch", "Switch for a reference.")
      .Input("data: Ref(T)")
      .Input("pred: bool")
      .Output("output_false: Ref(T)")
      .Output("output_true: Ref(T)")
      .Attr("T: type")
      .BuilderName("");
  ops.Add("Merge", "The first input that is not dead, and its index.")
      .Input("inputs: N * T")
      .Output("output: T")
      .Output("value_index: int32")
      .Attr("T: type")
      .Attr("N: int >= 1")
      .Traits({Trait::kMerges});
  ops.Add("RefMerge", "Merge for references.")
      .Input("inputs: Ref(N * T)")
      .Output("output: Ref(T)")
      .Output("value_index: int32")
      .Attr("T: type")
      .Attr("N: int >= 1")
      .Traits({Trait::kMerges})
      .BuilderName("");
}

}  // namespace feedline::ops
