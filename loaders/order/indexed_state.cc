#include "feedline/loaders/order/indexed_state.h"

#include <nlohmann/json.hpp>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "feedline/base/fingerprint.h"

namespace feedline::loaders {
namespace {

using Json = nlohmann::json;
using Kind = OrderSpec::Kind;

constexpr int64_t kVersion = 1;
constexpr int64_t kMostGroups = 64;
constexpr size_t kGroupDigits = 4;

Status DamagedKey(std::string_view key) {
  return errors::DataLoss("the state's ", Quote(key), " is missing or damaged");
}

StatusOr<int64_t> IntegerAt(const Json& state, const char* key, int64_t least = 0,
                            int64_t most = kEndless) {
  const auto found = state.find(key);
  if (found == state.end() || !found->is_number_integer()) return DamagedKey(key);
  const auto number = found->get<int64_t>();
  if (number < least || number > most) return DamagedKey(key);
  return number;
}

StatusOr<std::string> TextAt(const Json& state, const char* key) {
  const auto found = state.find(key);
  if (found == state.end() || !found->is_string()) return DamagedKey(key);
  return found->get<std::string>();
}

// Two sums over the files' digests, one of them weighted by place, so that if just one file differs
// the ratio of their changes says which. For other cases, groups of files have a short digest each.
struct FileDigests {
  FileDigests(const IndexedPlan& plan, int64_t grouped_as) {
    for (size_t source = 0; source < plan.sources.size(); ++source) {
      const IndexedData& data = *plan.sources[source].data;
      for (size_t i = 0; i < data.options.files.size(); ++i) {
        const IndexedFile& file = data.rows->files()[i];
        const uint64_t digest = Draw(Draw(Draw(file.digest, file.records), source), paths.size());
        paths.push_back(data.options.files[i]);
        digests.push_back(digest);
        sum += digest;
        weighted += digest * paths.size();
      }
    }
    group_size = ((grouped_as > 0 ? grouped_as : count()) + kMostGroups - 1) / kMostGroups;
  }

  int64_t count() const { return std::ssize(paths); }

  std::string Group(int64_t group) const {
    uint64_t digest = 0;
    const int64_t end = std::min((group + 1) * group_size, count());
    for (int64_t file = group * group_size; file < end; ++file) digest += digests[file];
    return ToHex(digest).substr(0, kGroupDigits);
  }

  std::vector<std::string_view> paths;
  std::vector<uint64_t> digests;
  uint64_t sum = 0;
  uint64_t weighted = 0;
  int64_t group_size;
};

Status CheckFiles(const std::string& saved, const IndexedPlan& plan) {
  const std::vector<std::string> parts = absl::StrSplit(saved, ' ');
  int64_t count = 0;
  uint64_t sum = 0;
  uint64_t weighted = 0;
  if (parts.size() != 4 || !absl::SimpleAtoi(parts[0], &count) || count < 1 || count > kEndless ||
      !absl::SimpleHexAtoi(parts[1], &sum) || !absl::SimpleHexAtoi(parts[2], &weighted)) {
    return DamagedKey("files");
  }
  const FileDigests own(plan, count);
  if (count == own.count() && sum == own.sum && weighted == own.weighted) return OkStatus();

  const auto refuse = [&](const auto&... which) {
    const std::string counts = Cat(", ", count, " files where this loader has ", own.count());
    return errors::FailedPrecondition("the state was saved with other data",
                                      count == own.count() ? "" : counts, which...);
  };
  for (int64_t file = 0; file < own.count() && own.count() - count <= 1; ++file) {
    if (count <= own.count() && (own.sum - sum) * (file + 1) == own.weighted - weighted) {
      return refuse(": ", Quote(own.paths[file]), count < own.count() ? " is new" : " differs");
    }
  }
  for (int64_t group = 0; group * own.group_size < own.count(); ++group) {
    const size_t at = std::min(group * kGroupDigits, parts[3].size());
    if (parts[3].substr(at, kGroupDigits) == own.Group(group)) continue;
    const std::string first = Quote(own.paths[group * own.group_size]);
    if (own.group_size == 1) return refuse(": the first that differs is ", first);
    return refuse(": the first that differs is among the ", own.group_size, " from ", first, " on");
  }
  if (count > own.count()) return refuse(": those after ", Quote(own.paths.back()), " are missing");
  return refuse();
}

template <typename Function>
std::string DigestOfSources(const IndexedPlan& plan, Function of) {
  uint64_t digest = 0;
  for (const IndexedSource& source : plan.sources) digest = Draw(digest, of(source));
  return ToHex(digest);
}

std::string DigestSubsets(const IndexedPlan& plan) {
  return DigestOfSources(plan, [](const auto& source) { return source.data->subset_digest; });
}

std::string DigestSeeds(const IndexedPlan& plan) {
  return DigestOfSources(
      plan, [&](const auto& source) { return source.uses_seed() ? plan.SeedOf(source) : 0; });
}

// Short, since a mix has one for each source.
std::string Spell(const OrderSpec& order) {
  if (order.kind == Kind::kBlocks) return Cat(order.strands, "x", order.run);
  return order.kind == Kind::kGlobal ? "g" : "f";
}

StatusOr<OrderSpec> ParseOrder(const std::string& text) {
  if (text == "f" || text == "g") return OrderSpec{text == "g" ? Kind::kGlobal : Kind::kFiles};
  const std::vector<std::string> parts = absl::StrSplit(text, 'x');
  OrderSpec order{Kind::kBlocks};
  if (parts.size() != 2 || !absl::SimpleAtoi(parts[0], &order.strands) ||
      !absl::SimpleAtoi(parts[1], &order.run) || order.strands < 1 ||
      order.strands > kMostStrands || order.run < 1 || order.run > kLongestRun) {
    return DamagedKey("order");
  }
  return order;
}

std::string Describe(const OrderSpec& order) {
  if (order.kind == Kind::kBlocks) return Cat("shuffle 'blocks' of ", order.strands, " strands");
  return order.kind == Kind::kGlobal ? "shuffle 'global'" : "no shuffle";
}

Status RestoreOrders(const Json& state, IndexedPlan& plan) {
  FL_ASSIGN_OR_RETURN(const std::string text, TextAt(state, "order"));
  const std::vector<std::string> orders = absl::StrSplit(text, ' ');
  if (orders.size() != plan.sources.size() || state.contains("weights") != plan.is_mix) {
    const auto describe = [](bool is_mix, size_t count) {
      return is_mix ? Cat("a mix of ", count) : "no mix";
    };
    return errors::FailedPrecondition("the state is of ",
                                      describe(state.contains("weights"), orders.size()),
                                      ", and this is ", describe(plan.is_mix, plan.sources.size()));
  }
  for (size_t i = 0; i < orders.size(); ++i) {
    FL_ASSIGN_OR_RETURN(const OrderSpec saved, ParseOrder(orders[i]));
    OrderSpec& own = plan.sources[i].order;
    const LoaderOptions& options = plan.sources[i].data->options;
    const bool kind_fits =
        options.order == Order::kShuffled ? saved.kind != Kind::kFiles : saved.kind == own.kind;
    if (!kind_fits ||
        (saved.kind == Kind::kBlocks && options.strands.value_or(saved.strands) != saved.strands)) {
      return errors::FailedPrecondition("the state was saved with ", Describe(saved),
                                        ", and this loader has ", Describe(own));
    }
    own = saved;
  }
  return OkStatus();
}

Status RestoreSeed(const Json& state, IndexedPlan& plan) {
  FL_ASSIGN_OR_RETURN(plan.seed, IntegerAt(state, "seed", INT64_MIN, INT64_MAX));
  if (plan.is_mix) {
    FL_ASSIGN_OR_RETURN(const std::string seeds, TextAt(state, "seeds"));
    if (seeds == DigestSeeds(plan)) return OkStatus();
    return errors::FailedPrecondition("the state was saved with other seeds for the sources");
  }
  const int64_t own = plan.options.seed.value_or(plan.seed);
  if (!plan.sources[0].uses_seed() || own == plan.seed) return OkStatus();
  return errors::FailedPrecondition("the state was saved with seed ", plan.seed,
                                    ", and this loader has ", own);
}

// With other weights the mix begins anew, and each source goes on where it was.
Status RestoreMix(const Json& state, IndexedPlan& plan, IndexedPlace& place) {
  FL_ASSIGN_OR_RETURN(const std::string weights, TextAt(state, "weights"));
  FL_ASSIGN_OR_RETURN(const std::string text, TextAt(state, "sources"));
  if (weights != ToHex(plan.mix.digest())) place.position = 0;
  const std::vector<int64_t> counts = plan.mix.CountsBefore(place.position);
  const std::vector<std::string> positions = absl::StrSplit(text, ' ');
  if (positions.size() != counts.size()) return DamagedKey("sources");
  for (size_t i = 0; i < counts.size(); ++i) {
    int64_t position = 0;
    if (!absl::SimpleAtoi(positions[i], &position) || position < counts[i] || position > kEndless) {
      return DamagedKey("sources");
    }
    plan.sources[i].start = position - counts[i];
  }
  return OkStatus();
}

}  // namespace

std::string DigestFiles(const IndexedPlan& plan) {
  const FileDigests files(plan, 0);
  std::string text = Cat(files.count(), " ", ToHex(files.sum), " ", ToHex(files.weighted), " ");
  for (int64_t group = 0; group * files.group_size < files.count(); ++group) {
    text += files.Group(group);
  }
  return text;
}

std::string SaveIndexed(const IndexedPlan& plan, const std::string& files, IndexedPlace place) {
  std::vector<std::string> orders;
  std::vector<int64_t> positions = plan.mix.CountsBefore(place.position);
  bool uses_seed = false;
  for (size_t i = 0; i < plan.sources.size(); ++i) {
    orders.push_back(Spell(plan.sources[i].order));
    positions[i] += plan.sources[i].start;
    uses_seed |= plan.sources[i].uses_seed();
  }
  Json state;
  state["feedline_order"] = kVersion;
  state["first_epoch"] = place.first_epoch;
  state["position"] = place.position;
  state["seed"] = uses_seed ? plan.seed : 0;
  state["order"] = absl::StrJoin(orders, " ");
  state["files"] = files;
  state["select"] = DigestSubsets(plan);
  if (plan.is_mix) {
    state["weights"] = ToHex(plan.mix.digest());
    state["seeds"] = DigestSeeds(plan);
    state["sources"] = absl::StrJoin(positions, " ");
  }
  return state.dump();
}

StatusOr<IndexedPlace> RestoreIndexed(std::string_view saved, IndexedPlan& plan) {
  const Json state = Json::parse(saved, nullptr, /*allow_exceptions=*/false);
  if (!state.is_object()) return errors::DataLoss("the state is damaged: it is no JSON object");
  FL_ASSIGN_OR_RETURN(const int64_t version, IntegerAt(state, "feedline_order", 1));
  if (version > kVersion) {
    return errors::FailedPrecondition("the state has version ", version,
                                      ", which needs a newer feedline");
  }
  FL_RETURN_IF_ERROR(RestoreOrders(state, plan));
  FL_ASSIGN_OR_RETURN(const std::string files, TextAt(state, "files"));
  FL_RETURN_IF_ERROR(CheckFiles(files, plan));
  FL_ASSIGN_OR_RETURN(const std::string subsets, TextAt(state, "select"));
  if (subsets != DigestSubsets(plan)) {
    return errors::FailedPrecondition(
        "the state was saved with another subset: select differs, or the split");
  }
  FL_RETURN_IF_ERROR(RestoreSeed(state, plan));
  IndexedPlace place;
  FL_ASSIGN_OR_RETURN(place.position, IntegerAt(state, "position"));
  const int64_t size = plan.epoch_size();
  FL_ASSIGN_OR_RETURN(place.first_epoch, IntegerAt(state, "first_epoch", 0,
                                                   size > 0 ? place.position / size : kEndless));
  if (plan.is_mix) FL_RETURN_IF_ERROR(RestoreMix(state, plan, place));
  return place;
}

}  // namespace feedline::loaders
