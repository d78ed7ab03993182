#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "feedline/ops/generator/op_class.h"

namespace feedline::generator {
namespace {

constexpr std::string_view kIntroduction = R"(# Op reference

<!-- Generated from ops/*_ops.cc. To refresh it: ./bazelw run //ops/generator:refresh_reference -->

These are the ops that a graph may use. Their names, inputs, outputs and attrs are TensorFlow's.
The last line of an entry is its class in [the builder](builder.md): the constructor's arguments,
then the methods of its `Attrs`.

`N * T` is a list of `N` tensors of type `T`, and `Ref(T)` is a variable or an older kind of handle.

)";

// As the definition spells it.
std::string ArgSpec(const ArgDef& arg) {
  std::string type = arg.type_attr.empty() ? ToString(arg.dtype) : arg.type_attr;
  if (!arg.count_attr.empty()) type = Cat(arg.count_attr, " * ", type);
  return Cat(arg.name, ": ", arg.is_ref ? Cat("Ref(", type, ')') : type);
}

std::string AttrSpec(const AttrDef& attr) {
  std::vector<std::string> choices;
  for (const DataType dtype : attr.allowed_types) choices.push_back(ToString(dtype));
  for (const std::string& text : attr.allowed_strings) choices.push_back(Quote(text));
  std::string type = ToString(attr.type);
  if (!choices.empty()) {
    const std::string set = Cat('{', absl::StrJoin(choices, ", "), '}');
    type = type.starts_with("list") ? Cat("list(", set, ')') : set;
  }
  if (attr.minimum) type += Cat(" >= ", *attr.minimum);
  if (attr.default_value) type += Cat(" = ", AttrToString(*attr.default_value));
  return Cat(attr.name, ": ", type);
}

template <typename T, typename Spell>
std::string CodeList(const std::vector<T>& items, const Spell& spell) {
  std::string out;
  for (const T& item : items) out += Cat(out.empty() ? "`" : ", `", spell(item), '`');
  return out;
}

std::string Bullet(std::string_view label, const std::string& text) {
  return text.empty() ? "" : Cat("- ", label, ": ", text, '\n');
}

std::string BuilderUsage(const OpClass& op) {
  if (op.name.empty()) return "";
  std::string out = Cat("`ops::", op.name, "(scope");
  for (const OpClass::Arg& input : op.inputs) out += Cat(", ", input.identifier);
  for (const OpClass::Attr& attr : op.required_attrs) out += Cat(", ", attr.identifier);
  if (op.optional_attrs.empty()) return out + ")`";
  return Cat(out, ", attrs)` with ",
             CodeList(op.optional_attrs, [](const auto& attr) { return attr.identifier; }));
}

std::string Entry(const OpClass& described) {
  const OpDef& op = *described.op;
  const auto itself = [](const std::string& name) { return name; };
  return Cat("\n## ", op.name, "\n\n", op.doc, "\n\n",
             Bullet("Inputs", CodeList(op.inputs, ArgSpec)),
             Bullet("Outputs", CodeList(op.outputs, ArgSpec)),
             Bullet("Attrs", CodeList(op.attrs, AttrSpec)),
             Bullet("Also runs", CodeList(op.aliases, itself)),
             Bullet("Also runs, with `Ref(string)` handles", CodeList(op.ref_aliases, itself)),
             Bullet("Builder", BuilderUsage(described)));
}

}  // namespace

std::string WriteReference(const OpRegistry& ops) {
  std::string index;
  std::string entries;
  for (const OpClass& op : DescribeClasses(ops)) {
    const std::string& name = op.op->name;
    index += Cat(index.empty() ? "[" : " ·\n[", name, "](#", absl::AsciiStrToLower(name), ')');
    entries += Entry(op);
  }
  return Cat(kIntroduction, index, '\n', entries);
}

}  // namespace feedline::generator
