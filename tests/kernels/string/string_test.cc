#include <cstdint>

#include "feedline/tests/support/tensor_ops.h"

namespace feedline {
namespace {

Tensor Text(std::string_view text) { return Tensor::String(text); }

Tensor Pieces(const std::string& op, std::string_view text, std::string_view separator,
              const AttrList& attrs = {}) {
  return Must(TryOp(op, {Texts({text}), Text(separator)}, attrs))[1];
}

TEST(StringJoin, RepeatsScalarsOnly) {
  EXPECT_EQ(Eval("StringJoin", {Text("a"), Texts({"b", ""})}, {{"separator", std::string("--")}}),
            Texts({"a--b", "a--"}));
  EXPECT_EQ(Eval("StringJoin", {}), Text(""));
  EXPECT_TRUE(Refuses("StringJoin", {Texts({"a"}), Texts({"b", "c"})}, "found [2]"));
}

TEST(StringSplit, GivesASparseMatrix) {
  EXPECT_EQ(Must(TryOp("StringSplit", {Texts({"a b,c", "", " d"}), Text(" ,")})),
            (TensorList{Longs({0, 0, 0, 1, 0, 2, 2, 0}).Reshaped({4, 2}),
                        Texts({"a", "b", "c", "d"}), Longs({3, 3})}));
  EXPECT_EQ(Pieces("StringSplit", ",a,", ",", {{"skip_empty", false}}), Texts({"", "a", ""}));
  EXPECT_EQ(Pieces("StringSplit", "", ",", {{"skip_empty", false}}), Texts({}));
  EXPECT_EQ(Pieces("StringSplit", "ab", ""), Texts({"a", "b"}));
  EXPECT_TRUE(Refuses("StringSplit", {Text("a"), Text(" ")}, "rank 1"));
}

TEST(StringSplitV2, SplitsAtAWholeSeparatorOrAtWhiteSpace) {
  EXPECT_EQ(Pieces("StringSplitV2", "a<>b<<>", "<>"), Texts({"a", "b<", ""}));
  EXPECT_EQ(Pieces("StringSplitV2", "", ","), Texts({""}));
  EXPECT_EQ(Pieces("StringSplitV2", " a\t\n b ", ""), Texts({"a", "b"}));
  EXPECT_EQ(Pieces("StringSplitV2", " a  b c ", "", {{"maxsplit", 1}}), Texts({"a", "b c "}));
  EXPECT_EQ(Pieces("StringSplitV2", "a,b", ",", {{"maxsplit", 0}}), Texts({"a,b"}));
}

TEST(Substr, CountsBytesOrCharacters) {
  EXPECT_EQ(Eval("Substr", {Text("a.png"), Ints({-3, 1, 5}), Ints({2, -1, 9})}),
            Texts({"pn", ".png", ""}));
  const AttrList characters = {{"unit", std::string("UTF8_CHAR")}};
  EXPECT_EQ(Eval("Substr", {Text("é€ab"), Int(-3), Int(2)}, characters), Text("€a"));
  EXPECT_EQ(Eval("StringLength", {Text("é€ab")}, characters), Int(4));
  EXPECT_EQ(Eval("StringLength", {Text("é€ab")}), Int(7));
  for (const int64_t position : {int64_t{3}, int64_t{-3}, INT64_MIN}) {
    EXPECT_TRUE(Refuses("Substr", {Text("ab"), Longs({position}), Longs({1})}, "outside 'ab'"));
  }
  EXPECT_TRUE(Refuses("Substr", {Text("ab"), Ints({0}), Int(1)}, "one shape"));
}

TEST(StringOps, PiecesOutliveTheirInput) {
  const Tensor stripped = Eval("StringStrip", {Text(" " + std::string(100, 'x') + "\n")});
  EXPECT_EQ(stripped, Text(std::string(100, 'x')));
}

TEST(StringToNumber, RefusesWhatIsNoNumberOfTheType) {
  EXPECT_EQ(Eval("StringToNumber", {Texts({"1.5", "-2e3", " 7 ", ".5"})}),
            Floats({1.5, -2000, 7, 0.5}));
  const AttrList integer = {{"out_type", DT_INT32}};
  EXPECT_EQ(Eval("StringToNumber", {Texts({"-12", "007"})}, integer), Ints({-12, 7}));
  for (const char* text : {"", "1,5", "1.0", "2147483648"}) {
    EXPECT_TRUE(Refuses("StringToNumber", {Text(text)}, Quote(text), integer));
  }
  EXPECT_TRUE(Refuses("StringToNumber", {Text("-1")}, "uint64", {{"out_type", DT_UINT64}}));
}

TEST(AsString, FormatsAsPrintfDoes) {
  EXPECT_EQ(Eval("AsString", {Floats({1.5})}), Texts({"1.500000"}));
  EXPECT_EQ(Eval("AsString", {Floats({150})}, {{"scientific", true}, {"precision", 1}}),
            Texts({"1.5e+02"}));
  EXPECT_EQ(Eval("AsString", {Int(-7)}, {{"width", 4}, {"fill", std::string("0")}}), Text("-007"));
  EXPECT_EQ(Eval("AsString", {Bools({true, false})}), Texts({"true", "false"}));
  EXPECT_TRUE(Refuses("AsString", {Int(1)}, "'n'", {{"fill", std::string("n")}}));
  EXPECT_TRUE(Refuses("AsString", {Int(1)}, "for floats", {{"precision", 2}}));
  EXPECT_TRUE(Refuses("AsString", {Int(1)}, "at most", {{"width", INT64_MAX}}));
}

TEST(StringOps, BatchedFormsAgree) {
  const Tensor texts = Texts({"12", " 345", "6789 "});
  for (const char* op : {"StringLength", "StringStrip", "StringToNumber", "AsString"}) {
    EXPECT_TRUE(BatchesAgree(op, {texts}, {0}));
  }
  EXPECT_TRUE(BatchesAgree("StringJoin", {texts, Text("/"), texts}, {0, 2}));
  EXPECT_TRUE(BatchesAgree("Substr", {texts, Ints({0, 1, -1}), Ints({1, 2, 3})}, {0, 1, 2}));
}

}  // namespace
}  // namespace feedline
