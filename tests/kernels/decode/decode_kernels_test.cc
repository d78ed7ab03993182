#include <random>

#include "feedline/kernels/families.h"
#include "feedline/tests/support/op_tester.h"

namespace feedline {
namespace {

using std::string_literals::operator""s;
constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

OpTester Op(std::string op, const AttrList& attrs = {}) {
  static const KernelRegistry kernels = [] {
    KernelRegistry registry;
    RegisterDecodeKernels(registry);
    return registry;
  }();
  return {kernels, std::move(op), attrs};
}

Tensor Text(std::string_view text) { return Tensor::String(text); }
Tensor Strings(const std::vector<std::string>& values) { return Tensor::Strings(values); }

TEST(DecodeCsvTest, KeepsTheShapeAndOutlivesItsInputs) {
  const auto inputs = [](const Tensor& lines) {
    return TensorList{lines, Tensor(DT_INT32, {0}), Tensor::Scalar(0.5), Strings({"none"})};
  };
  const AttrList attrs = {{"field_delim", ";"s}, {"na_value", "NA"s}};
  const TensorList columns =
      Must(Op("DecodeCSV", attrs)
               .Run(inputs(Strings({"1;NA;a", "2;3;", R"(4;5;"b""")"}).Reshaped({3, 1}))));
  EXPECT_EQ(columns, (TensorList{Tensor::Of({3, 1}, {1, 2, 4}), Tensor::Of({3, 1}, {0.5, 3.0, 5.0}),
                                 Strings({"a", "none", "b\""}).Reshaped({3, 1})}));
  EXPECT_TRUE(
      Op("DecodeCSV", attrs).BatchAgrees({inputs(Text("1;;a")), inputs(Text("2;3;"))}, {1, 2, 3}));
  EXPECT_TRUE(Fails(Op("DecodeCSV", attrs).Run(inputs(Strings({"1;;", "x;;"}))), kInvalid,
                    {"row 1", "field 0", "int32", "'x'"}));
}

TEST(DecodeCsvTest, RefusesLongDelimitersAndDefaults) {
  EXPECT_TRUE(Fails(Op("DecodeCSV", {{"field_delim", "::"s}}).Run({Text("1"), Tensor::Scalar(1)}),
                    kInvalid, {"'::'"}));
  EXPECT_TRUE(Fails(Op("DecodeCSV").Run({Text("1"), Tensor::Vector({1, 2})}), kInvalid, {"[2]"}));
}

TEST(DecodeRawTest, ReadsBothByteOrders) {
  const auto run = [](DataType dtype, bool little, const Tensor& input) {
    return Op("DecodeRaw", {{"out_type", dtype}, {"little_endian", little}}).Run({input});
  };
  const Tensor input = Strings({"\x01\x02", "\x03\x00"s});
  EXPECT_EQ(Must(run(DT_INT16, true, input))[0], Tensor::Of<int16_t>({2, 1}, {0x201, 3}));
  EXPECT_EQ(Must(run(DT_INT16, false, input))[0], Tensor::Of<int16_t>({2, 1}, {0x102, 0x300}));
  EXPECT_EQ(Must(run(DT_BOOL, true, input))[0], Tensor::Of({2, 2}, {true, true, true, false}));
  EXPECT_EQ(Must(run(DT_COMPLEX64, false, Text("\x3f\x80\0\0\x40\0\0\0"s)))[0],
            Tensor::Vector({std::complex<float>(1, 2)}));
  EXPECT_EQ(Must(run(DT_INT64, true, Strings({})))[0], Tensor(DT_INT64, {0, 0}));
  EXPECT_TRUE(Fails(run(DT_INT32, true, input), kInvalid, {"multiple of 4", "found 2"}));
  EXPECT_TRUE(Fails(run(DT_UINT8, true, Strings({"a", "bc"})), kInvalid, {"one length"}));
}

TEST(DecodeRawTest, SharesAdjacentAlignedBytesAndCopiesOthers) {
  const Tensor source = Text("0123456789");
  const std::string_view bytes = source.scalar<std::string_view>();
  const auto decode = [&](size_t first, size_t second) {
    Tensor views(DT_STRING, {2});
    views.mutable_flat<std::string_view>()[0] = bytes.substr(first, 4);
    views.mutable_flat<std::string_view>()[1] = bytes.substr(second, 4);
    const Tensor numbers = Must(Op("DecodeRaw", {{"out_type", DT_INT32}}).Run({views}))[0];
    EXPECT_EQ(std::string_view(numbers.data(), 8),
              Cat(bytes.substr(first, 4), bytes.substr(second, 4)));
    return numbers.data() == bytes.data() + first;
  };
  EXPECT_TRUE(decode(0, 4));
  EXPECT_FALSE(decode(1, 5));
  EXPECT_FALSE(decode(0, 5));
  EXPECT_TRUE(
      Op("DecodeRaw", {{"out_type", DT_UINT16}}).BatchAgrees({{Text("abcd")}, {Text("efgh")}}));
}

TEST(DecodePaddedRawTest, CutsAndPads) {
  OpTester op = Op("DecodePaddedRaw", {{"out_type", DT_UINT8}});
  EXPECT_EQ(Must(op.Run({Strings({"\x01", "\x02\x03\x04"}), Tensor::Scalar(2)}))[0],
            Tensor::Of<uint8_t>({2, 2}, {1, 0, 2, 3}));
  EXPECT_TRUE(Fails(op.Run({Text(""), Tensor::Scalar(0)}), kInvalid, {"fixed_length"}));
}

TEST(Base64Test, RoundTripsWithAndWithoutPadding) {
  std::mt19937 random(1);
  std::vector<std::string> values;
  for (size_t size = 0; size < 40; ++size) {
    for (char& byte : values.emplace_back(size, 0)) byte = static_cast<char>(random());
  }
  for (const bool pad : {false, true}) {
    OpTester encode = Op("EncodeBase64", {{"pad", pad}});
    EXPECT_EQ(Must(encode.Run({Text("\xfb")}))[0], Text(pad ? "-w==" : "-w"));
    EXPECT_EQ(Must(Op("DecodeBase64").Run(Must(encode.Run({Strings(values)}))))[0],
              Strings(values));
  }
  for (const char* bad : {"+/+/", "Zm Vl", "ZmVlZ", "Zg=", "Zg..", "Zg==Zg==", "====", "Z==="}) {
    EXPECT_TRUE(Fails(Op("DecodeBase64").Run({Text(bad)}), kInvalid, {"base64"})) << bad;
  }
}

TEST(DecodeCompressedTest, InflatesAndNoticesEveryCut) {
  const std::string zlib = "\x78\x9c\xab\x00\x00\x00\x79\x00\x79"s;
  const auto run = [](const char* type, const Tensor& input) {
    return Op("DecodeCompressed", {{"compression_type", std::string(type)}}).Run({input});
  };
  EXPECT_EQ(Must(run("ZLIB", Strings({zlib, ""})))[0], Strings({"x", ""}));
  EXPECT_EQ(Must(run("", Text(zlib)))[0], Text(zlib));
  EXPECT_TRUE(Fails(run("GZIP", Text(zlib)), StatusCode::kDataLoss));
  EXPECT_TRUE(Fails(run("LZ4", Text(zlib)), kInvalid, {"LZ4"}));
  for (size_t size = 1; size < zlib.size(); ++size) {
    EXPECT_TRUE(Fails(run("ZLIB", Text(zlib.substr(0, size))), StatusCode::kDataLoss));
  }
}

TEST(DecodeJsonExampleTest, WritesTensorFlowsBytes) {
  const char* json =
      R"({"features": {"feature": {"b": {"int64List": {"value": [1, "2"]}}, "a": {}}}})";
  EXPECT_EQ(Must(Op("DecodeJSONExample").Run({Text(json)}))[0],
            Text("\n\x14\n\x0b\n\1b\x12\x06\x1a\x04\x08\x01\x08\x02\n\x05\n\1a\x12\0"s));
  EXPECT_TRUE(Fails(Op("DecodeJSONExample").Run({Strings({"{}", R"({"labels": 1})"})}), kInvalid,
                    {"string 1", "labels"}));
}

TEST(TensorProtoKernelsTest, RoundTripsAndChecksTheType) {
  const Tensor first = Tensor::Vector({1, 2});
  const TensorList one = Must(Op("SerializeTensor").Run({first}));
  const TensorList other = Must(Op("SerializeTensor").Run({Tensor::Scalar(3)}));
  OpTester parse = Op("ParseTensor", {{"out_type", DT_INT32}});
  EXPECT_EQ(Must(parse.Run(one))[0], first);
  EXPECT_TRUE(parse.BatchAgrees({one, other}));
  EXPECT_TRUE(Op("SerializeTensor").BatchAgrees({{first}, {Tensor::Vector({3, 4})}}));
  EXPECT_TRUE(Fails(parse.Run({one[0].Reshaped({1})}), kInvalid, {"scalar"}));
  EXPECT_TRUE(
      Fails(Op("ParseTensor", {{"out_type", DT_FLOAT}}).Run(one), kInvalid, {"float", "int32"}));
}

}  // namespace
}  // namespace feedline
