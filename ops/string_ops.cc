#include "feedline/ops/families.h"
#include "feedline/ops/type_sets.h"

namespace feedline::ops {

void DefineStringOps(OpRegistry& ops) {
  ops.Add("StringJoin",
          "Joins strings element by element. The inputs are scalars or have one shape.")
      .Input("inputs: N * string")
      .Output("output: string")
      .Attr("N: int >= 0")
      .Attr("separator: string = ''");
  ops.Add("StringSplit",
          "Splits each string of a vector at any byte of `delimiter`, or into bytes if that is "
          "empty. The result is a sparse tensor.")
      .Input("input: string")
      .Input("delimiter: string")
      .Output("indices: int64")
      .Output("values: string")
      .Output("shape: int64")
      .Attr("skip_empty: bool = true");
  ops.Add("StringSplitV2",
          "Splits each string of a vector at `sep`, or at runs of white space if that is empty. "
          "The result is a sparse tensor.")
      .Input("input: string")
      .Input("sep: string")
      .Output("indices: int64")
      .Output("values: string")
      .Output("shape: int64")
      .Attr("maxsplit: int = -1");
  ops.Add(
         "Substr",
         "Up to `len` units of each string from `pos` on. A negative position counts from the end.")
      .Input("input: string")
      .Input("pos: T")
      .Input("len: T")
      .Output("output: string")
      .Attr("T: {int32, int64}")
      .Attr("unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'");
  ops.Add("StringLength", "The length of each string.")
      .Input("input: string")
      .Output("output: int32")
      .Attr("unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'");
  ops.Add("StringStrip", "Each string without the white space at its ends.")
      .Input("input: string")
      .Output("output: string");
  ops.Add("StringToNumber", "Reads each string as a number.")
      .Input("string_tensor: string")
      .Output("output: out_type")
      .Attr("out_type: {float, double, int32, int64, uint32, uint64} = float");
  ops.Add("AsString", "Writes each element as text, as printf does.")
      .Input("input: T")
      .Output("output: string")
      .Attr(TypeAttr("T", kRealTypes | kBoolType | kStringType))
      .Attr("precision: int = -1")
      .Attr("scientific: bool = false")
      .Attr("shortest: bool = false")
      .Attr("width: int = -1")
      .Attr("fill: string = ''");
}

}  // namespace feedline::ops
