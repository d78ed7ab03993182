#include "feedline/loaders/mix.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "feedline/loaders/decode/merge_rows.h"
#include "feedline/loaders/order/indexed_sequence.h"

namespace feedline {
namespace loaders {
namespace {

std::string TypeOf(const ColumnInfo* column) {
  if (column == nullptr) return "missing";

  return Cat(column->has_ragged_cells() ? "ragged " : "", column->dtype, column->inner_shape,
             column->dtype == DT_VARIANT
                 ? Cat(" of ", column->array_dtype, PartialShape(column->array_shape))
                 : "");
}

Status CheckSameColumns(const IndexedPlan& first, const IndexedPlan& other, size_t number) {
  for (const IndexedPlan* plan : {&first, &other}) {
    for (const ColumnInfo& column : plan->columns()) {
      const std::string expected = TypeOf(FindColumn(first.columns(), column));
      const std::string found = TypeOf(FindColumn(other.columns(), column));
      if (expected == found) continue;
      return errors::InvalidArgument("the loaders of a mix need the same columns, but ",
                                     Quote(column.name), " is ", expected, " in loader 0 and ",
                                     found, " in loader ", number, "; declare the features");
    }
  }
  return OkStatus();
}

Status CheckPart(const IndexedPlan* plan, double weight, size_t number) {
  const auto refuse = [&](const auto&... pieces) {
    return errors::InvalidArgument("loader ", number, " of the mix ", pieces...);
  };
  if (!std::isfinite(weight) || weight < 0) {
    return refuse("has the weight ", weight, "; a weight must be finite and not negative");
  }
  if (plan == nullptr) return refuse("is not indexed; give it index=True or shuffle=True");
  if (plan->options.shard_count > 1) return refuse("is a shard; give the shard to the mix");
  if (weight > 0 && !plan->is_mix && plan->epoch_size() == 0) return refuse("has no records");
  return OkStatus();
}

}  // namespace

StatusOr<LoaderPtr> MixPlans(const std::vector<PlanPtr>& plans, const std::vector<double>& weights,
                             LoaderOptions options) {
  if (plans.empty() || plans.size() != weights.size()) {
    return errors::InvalidArgument("a mix needs at least one loader and a weight for each, found ",
                                   plans.size(), " loaders and ", weights.size(), " weights");
  }
  for (size_t i = 0; i < plans.size(); ++i) {
    FL_RETURN_IF_ERROR(CheckPart(plans[i].get(), weights[i], i));
    FL_RETURN_IF_ERROR(CheckSameColumns(*plans[0], *plans[i], i));
  }
  const double largest = *std::ranges::max_element(weights);
  if (largest == 0) return errors::InvalidArgument("all the weights of the mix are 0");

  std::vector<IndexedSource> sources;
  std::vector<double> shares;
  for (size_t i = 0; i < plans.size(); ++i) {
    for (const IndexedSource& source : plans[i]->sources) {  // A mix stands for its sources.
      shares.push_back(weights[i] / largest * source.share);
      sources.push_back({source.data, source.order, shares.back()});
      const std::vector<std::string>& files = source.data->options.files;
      options.files.insert(options.files.end(), files.begin(), files.end());
    }
  }
  if (std::ssize(sources) > kMostMixed) {
    return errors::InvalidArgument("a mix takes up to ", kMostMixed, " loaders, found ",
                                   sources.size());
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (IndexedSource& source : sources) source.share /= total;

  FL_RETURN_IF_ERROR(CheckOptions(options));
  options.epochs = -1;
  options.meter = std::make_shared<Meter>();
  Format format{.name = "mix", .columns = plans[0]->columns()};
  auto sequence = NewIndexedSequence({options, std::move(sources), MixOrder(shares), true});
  return LoaderOf(std::move(sequence), std::move(options), std::move(format));
}

}  // namespace loaders

StatusOr<LoaderPtr> Mix(const std::vector<const Loader*>& loaders,
                        const std::vector<double>& weights, const MixOptions& options) {
  if (std::ranges::any_of(loaders, [](const Loader* each) { return each->mapping() != nullptr; })) {
    return errors::InvalidArgument("a mix takes records, not mapped batches; map the mix instead");
  }
  std::vector<loaders::PlanPtr> plans(loaders.size());
  std::ranges::transform(loaders, plans.begin(), &Loader::plan);
  return loaders::MixPlans(plans, weights,
                           {.batch_size = options.batch_size,
                            .shard_index = options.shard_index,
                            .shard_count = options.shard_count,
                            .warn = options.warn,
                            .threads = options.threads});
}

}  // namespace feedline
