// The rows and the draws are those of a RandomShuffleQueue, without its lock and its waiters.
#include <algorithm>

#include "feedline/loaders/stages.h"
#include "feedline/queues/row_store.h"

namespace feedline::loaders {
namespace {

constexpr int64_t kDrainedRows = 256;

QueueSpec SpecOfRows(const ElementSpec& chunks) {
  QueueSpec spec{.kind = QueueKind::kRandomShuffle, .dtypes = chunks.dtypes};
  for (const PartialShape& shape : chunks.shapes) {
    spec.shapes.emplace_back(shape.dims().WithoutLeading());
  }
  return spec;
}

class ShufflePool : public datasets::Stage {
 public:
  ShufflePool(datasets::StagePtr input, std::shared_ptr<const Plan> plan)
      : Stage(std::move(input)), plan_(std::move(plan)), spec_(SpecOfRows(spec())), pool_(spec_) {
    BeginPass();
  }

  ~ShufflePool() override { DropRows(); }

  StatusOr<bool> Next(datasets::Interruption& interruption, TensorList& element) override {
    drawn_.clear();
    while (drawn_.empty()) {
      StatusOr<bool> found = input().Next(interruption, element);
      if (found.value_or(false)) {
        FL_RETURN_IF_ERROR(Exchange(element));
      } else if (store_->size() == 0 || interruption.happened()) {
        return found;
      } else {
        store_->Draw(std::min(store_->size(), kDrainedRows), drawn_);
      }
    }
    const Status status = pool_.Unpack(drawn_, true, (element = TensorList(spec_.dtypes.size())));
    pool_.Release(drawn_);
    FL_RETURN_IF_ERROR(status);
    return true;
  }

 private:
  // A row leaves each time one fills the pool, so the draws do not depend on the chunks.
  Status Exchange(const TensorList& chunk) {
    std::vector<const Tensor*> components;
    for (const Tensor& component : chunk) components.push_back(&component);
    RowList rows;
    FL_RETURN_IF_ERROR(pool_.Pack(components, true, chunk[0].dim(0), rows));
    for (Row* const& row : rows) {
      store_->Add({&row, 1});
      if (store_->size() >= plan_->options.shuffle) store_->Draw(1, drawn_);
    }
    return OkStatus();
  }

  void BeginPass() {
    spec_.seed = *plan_->options.seed;
    spec_.seed2 = plan_->SeedOfPass(pass_);
    store_ = RowStore::For(spec_, pool_);
  }

  std::vector<Row*> Rows() const {
    std::vector<Row*> rows;
    store_->List(rows);
    return rows;
  }

  void DropRows() { pool_.Release(Rows()); }

  void RewindOwn() override {
    DropRows();
    ++pass_;
    BeginPass();
  }

  Status SaveOwn(State& state) override {
    FL_ASSIGN_OR_RETURN(State rows, pool_.Save(Rows()));
    state.SetChild("rows", std::move(rows));
    state.SetChild("random", store_->Save());
    state.SetInt("pass", pass_);
    return OkStatus();
  }

  Status RestoreOwn(const State& state) override {
    FL_ASSIGN_OR_RETURN(pass_, state.GetInt("pass", 0, int64_t{1} << 40));
    FL_ASSIGN_OR_RETURN(const State* random, state.GetChild("random"));
    FL_RETURN_IF_ERROR(store_->Restore(*random));
    FL_ASSIGN_OR_RETURN(const State* saved, state.GetChild("rows"));
    RowList rows;
    Status status = pool_.Restore(*saved, rows);
    store_->Add(SpanOf(rows));
    return status;
  }

  const std::shared_ptr<const Plan> plan_;
  QueueSpec spec_;
  RowPool pool_;
  std::unique_ptr<RowStore> store_;
  int64_t pass_ = 0;
  std::vector<Row*> drawn_;
};

}  // namespace

datasets::StagePtr NewShufflePool(datasets::StagePtr input, std::shared_ptr<const Plan> plan) {
  return std::make_unique<ShufflePool>(std::move(input), std::move(plan));
}

}  // namespace feedline::loaders
