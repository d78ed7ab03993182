#include "feedline/ops/families.h"

namespace feedline::ops {

void DefineDecodeOps(OpRegistry& ops) {
  ops.Add("DecodeCSV",
          "Splits lines of CSV into a tensor for each column. An empty field takes the column's "
          "default, and an empty default makes the column required.")
      .Input("records: string")
      .Input("record_defaults: OUT_TYPE")
      .Output("output: OUT_TYPE")
      .Attr("OUT_TYPE: list({float, double, int32, int64, string}) >= 1")
      .Attr("field_delim: string = ','")
      .Attr("use_quote_delim: bool = true")
      .Attr("na_value: string = ''")
      .Attr("select_cols: list(int) = []")
      .Traits({Trait::kParses});
  ops.Add("DecodeRaw", "Reads strings of one length as numbers, in a new last dimension.")
      .Input("bytes: string")
      .Output("output: out_type")
      .Attr(
          "out_type: {half, float, double, int32, uint16, uint8, int16, int8, int64, complex64, "
          "complex128, bool, bfloat16}")
      .Attr("little_endian: bool = true")
      .Traits({Trait::kParses});
  ops.Add("DecodePaddedRaw",
          "Reads strings as numbers, once they are cut or padded with zeros to `fixed_length` "
          "bytes.")
      .Input("input_bytes: string")
      .Input("fixed_length: int32")
      .Output("output: out_type")
      .Attr("out_type: {half, float, double, int32, uint16, uint8, int16, int8, int64, bfloat16}")
      .Attr("little_endian: bool = true")
      .Traits({Trait::kParses});
  ops.Add("DecodeJSONExample", "Serializes Examples that are given in protobuf's JSON form.")
      .Input("json_examples: string")
      .Output("binary_examples: string")
      .Traits({Trait::kParses});
  ops.Add("DecodeCompressed",
          "Inflates each string. `compression_type` is 'GZIP', 'ZLIB', 'AUTO', or empty for none.")
      .Input("bytes: string")
      .Output("output: string")
      .Attr("compression_type: string = ''")
      .Traits({Trait::kParses});
  ops.Add("DecodeBase64", "Decodes web-safe base64, with or without padding.")
      .Input("input: string")
      .Output("output: string")
      .Traits({Trait::kParses});
  ops.Add("EncodeBase64", "Encodes each string in web-safe base64.")
      .Input("input: string")
      .Output("output: string")
      .Attr("pad: bool = false");
  ops.Add("ParseTensor", "The tensor in a serialized TensorProto.")
      .Input("serialized: string")
      .Output("output: out_type")
      .Attr("out_type: type")
      .Traits({Trait::kParses});
  ops.Add("SerializeTensor", "A tensor as a serialized TensorProto.")
      .Input("tensor: T")
      .Output("serialized: string")
      .Attr("T: type");
}

}  // namespace feedline::ops
