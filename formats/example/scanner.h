// The first pass of the parser: where in a record each wanted feature is.
#ifndef FEEDLINE_FORMATS_EXAMPLE_SCANNER_H_
#define FEEDLINE_FORMATS_EXAMPLE_SCANNER_H_

#include <span>
#include <string_view>
#include <vector>

#include "feedline/formats/example/key_table.h"
#include "feedline/formats/example/parser.h"

namespace feedline::wire {

// Scans a map of names to features, or to feature lists, into an array of slots: one for each
// wanted name and a last one for all others. A slot gets the serialized value of the last entry
// with its name, and is left alone if there is none.
class MapScanner {
 public:
  MapScanner(std::span<const FeatureSpec> specs, UnsetFeature unset);

  size_t num_slots() const { return keys_.size() + 1; }
  size_t SlotOf(std::string_view name) const { return keys_.Find(name); }

  // Returns null, or the start of the first malformed entry.
  const char* Scan(std::string_view map, std::string_view* slots) const;

  // The first name that is not wanted, in a map that Scan has accepted.
  std::optional<std::string_view> FirstOtherName(std::string_view map) const;

 private:
  // Goes on for as long as entries are short and as protobuf writes them, and returns the rest.
  template <size_t kWords>
  std::string_view ScanUsualEntries(std::string_view map, std::string_view* slots) const;
  // Takes one field off `map`, however it is written.
  bool ScanAnyEntry(std::string_view& map, std::string_view* slots) const;

  KeyTable keys_;
  std::vector<bool> ignores_unset_;  // For each slot.
};

}  // namespace feedline::wire

#endif  // FEEDLINE_FORMATS_EXAMPLE_SCANNER_H_
