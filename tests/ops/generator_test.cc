#include <gtest/gtest.h>

#include "feedline/ops/generator/op_class.h"

namespace feedline::generator {
namespace {

TEST(GeneratorTest, RenamesWhatWouldNotCompile) {
  OpRegistry ops;
  ops.Add("Scale", "")
      .Input("default: T")
      .Input("scope: N * T")
      .Output("operation: T")
      .Attr("T: type")
      .Attr("N: int")
      .Attr("class: int")
      .Attr("scale: float = 1")
      .Attr("attrs: int = 0");
  const OpClass op = DescribeClasses(ops).at(0);
  EXPECT_EQ(op.inputs.at(0).identifier, "default_");
  EXPECT_EQ(op.inputs.at(1).identifier, "scope_");
  EXPECT_TRUE(op.inputs.at(1).is_list);
  EXPECT_EQ(op.outputs.at(0).identifier, "operation_");
  ASSERT_EQ(op.required_attrs.size(), 1);
  EXPECT_EQ(op.required_attrs[0].identifier, "class_");
  EXPECT_EQ(op.optional_attrs.at(0).identifier, "Scale_");
  EXPECT_EQ(op.optional_attrs.at(1).identifier, "Attrs_");
}

TEST(GeneratorTest, AnOpKeepsItsOwnName) {
  OpRegistry ops;
  ops.Add("A", "").BuilderName("B");
  ops.Add("B", "");
  ops.Add("C", "").BuilderName("");
  ops.Add("CV2", "").BuilderName("C");
  std::vector<std::string> names;
  for (const OpClass& op : DescribeClasses(ops)) names.push_back(op.name);
  EXPECT_EQ(names, (std::vector<std::string>{"A", "B", "", "C"}));
}

}  // namespace
}  // namespace feedline::generator
