#include "feedline/formats/example/record_type.h"

#include <array>

#include "feedline/formats/example/wire.h"

namespace feedline {
namespace {

// What a message's fields hold, by their numbers from 1. Null where it has no such field.
struct Layout {
  std::array<const Layout*, 3> fields;
};

constexpr Layout kText{};
constexpr Layout kValue{};  // A string, a number or a packed run.
constexpr Layout kValueList{{&kValue}};
constexpr Layout kFeature{{&kValueList, &kValueList, &kValueList}};
constexpr Layout kFeatureEntry{{&kText, &kFeature}};
constexpr Layout kFeatures{{&kFeatureEntry}};
constexpr Layout kFeatureList{{&kFeature}};
constexpr Layout kFeatureListEntry{{&kText, &kFeatureList}};
constexpr Layout kFeatureLists{{&kFeatureListEntry}};
constexpr Layout kExample{{&kFeatures}};
constexpr Layout kSequenceExample{{&kFeatures, &kFeatureLists}};

bool Fits(std::string_view message, const Layout& layout) {
  for (wire::Field field; !message.empty();) {
    if (!wire::TakeField(message, field) || field.number() - 1 >= layout.fields.size()) {
      return false;
    }
    const Layout* inner = layout.fields[field.number() - 1];
    if (inner == &kValue) continue;
    if (inner == nullptr || field.tag != wire::Tag(field.number(), wire::kDelimited)) return false;
    if (inner != &kText && !Fits(field.bytes, *inner)) return false;
  }
  return true;
}

}  // namespace

RecordType TypeOfRecord(std::string_view record) {
  if (Fits(record, kExample)) return RecordType::kExample;
  return Fits(record, kSequenceExample) ? RecordType::kSequenceExample : RecordType::kOther;
}

}  // namespace feedline
