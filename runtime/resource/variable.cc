#include "feedline/runtime/resource/variable.h"

namespace feedline {

bool Variable::initialized() const {
  const std::lock_guard lock(mutex_);
  return value_.valid();
}

StatusOr<Tensor> Variable::Dereference() const {
  const std::lock_guard lock(mutex_);
  if (!value_.valid()) return UninitializedError();
  return value_;
}

Status Variable::Update(const std::function<StatusOr<Tensor>(const Tensor&)>& update) {
  const std::lock_guard lock(mutex_);
  FL_ASSIGN_OR_RETURN(Tensor value, update(value_));
  if (value.dtype() != dtype_) {
    return errors::InvalidArgument(key(), " holds ", dtype_, " and cannot take ", value.dtype());
  }
  value_ = std::move(value);
  return OkStatus();
}

Status Variable::UninitializedError() const {
  return errors::FailedPrecondition(key(), " is uninitialized: run its initializer first");
}

StatusOr<State> Variable::Save() const {
  const std::lock_guard lock(mutex_);
  State state;
  if (value_.valid()) state.SetTensor("value", value_);
  return state;
}

Status Variable::Restore(const State& state) {
  if (!state.Has("value")) return OkStatus();
  return Update([&](const Tensor&) { return state.GetTensor("value"); });
}

void Variable::OnDestroy() {
  const std::lock_guard lock(mutex_);
  value_ = Tensor();
}

}  // namespace feedline
