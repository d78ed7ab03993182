#include "feedline/ops/generator/op_class.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"

namespace feedline::generator {
namespace {

// C++'s keywords, common macros, and the names that the generated code uses itself.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit"
    " continue decltype default delete do double dynamic_cast else enum errno explicit export"
    " extern false float for friend goto if inline int int64_t linux long mutable namespace new"
    " noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires return short signed size_t sizeof static static_assert static_cast"
    " stderr stdin stdout struct switch template this thread_local throw true try typedef typeid"
    " typename union unix unsigned using virtual void volatile wchar_t while xor xor_eq"
    " AsOutput Attrs Const OptionalAttrs SetValue attrs operation scope ";

// Hands out the identifiers of one C++ scope.
class Identifiers {
 public:
  Identifiers() = default;
  explicit Identifiers(const std::string& enclosing_class) : taken_{enclosing_class} {}

  std::string Take(std::string name) {
    std::ranges::replace_if(
        name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
    if (name.empty() || absl::ascii_isdigit(name.front())) name = Cat("_", name);
    while (kReserved.find(Cat(' ', name, ' ')) != std::string_view::npos ||
           !taken_.insert(name).second) {
      name += '_';
    }
    return name;
  }

 private:
  std::set<std::string> taken_;
};

std::string CamelCase(std::string_view name) {
  std::string out;
  bool starts_word = true;
  for (const char c : name) {
    if (c != '_') out += starts_word ? absl::ascii_toupper(c) : c;
    starts_word = c == '_';
  }
  return out;
}

bool IsList(const ArgDef& arg, const OpDef& op) {
  const AttrDef* types = op.FindAttr(arg.type_attr);
  return !arg.count_attr.empty() || (types != nullptr && types->type == AttrType::kTypeList);
}

bool IsInferred(const AttrDef& attr, const OpDef& op) {
  return std::ranges::any_of(op.inputs, [&](const ArgDef& input) {
    return input.type_attr == attr.name || input.count_attr == attr.name;
  });
}

OpClass Describe(const OpDef& op, std::string name) {
  OpClass described{&op, std::move(name)};
  Identifiers parameters(described.name);
  Identifiers members(described.name);
  for (const ArgDef& arg : op.inputs) {
    described.inputs.push_back({&arg, parameters.Take(arg.name), IsList(arg, op)});
  }
  for (const ArgDef& arg : op.outputs) {
    described.outputs.push_back({&arg, members.Take(arg.name), IsList(arg, op)});
  }
  for (const AttrDef& attr : op.attrs) {
    if (IsInferred(attr, op)) continue;
    if (attr.default_value) {
      described.optional_attrs.push_back({&attr, members.Take(CamelCase(attr.name))});
    } else {
      described.required_attrs.push_back({&attr, parameters.Take(attr.name)});
    }
  }
  return described;
}

}  // namespace

std::vector<OpClass> DescribeClasses(const OpRegistry& ops) {
  std::vector<OpClass> classes;
  Identifiers class_names;
  for (const auto& [name, op] : ops.all()) {
    // An op keeps its own name for its class, even if another one asks for that name.
    const auto rival = ops.all().find(op.builder_name);
    const bool yields = rival != ops.all().end() && rival->second.builder_name == op.builder_name;
    const std::string& wanted = yields ? name : op.builder_name;
    classes.push_back(Describe(op, wanted.empty() ? "" : class_names.Take(wanted)));
  }
  return classes;
}

}  // namespace feedline::generator
