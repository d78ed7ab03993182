#include "feedline/runtime/resource/state.h"

#include <algorithm>

namespace feedline {
namespace {

Status Malformed(std::string_view name, std::string_view problem) {
  return errors::DataLoss("the saved value ", Quote(name), ' ', problem);
}

}  // namespace

State::State() = default;
State::State(const State& other) = default;
State::State(State&& other) noexcept = default;
State& State::operator=(const State& other) = default;
State& State::operator=(State&& other) noexcept = default;
State::~State() = default;

State::Field& State::Add(std::string_view name, Kind kind) {
  std::erase_if(fields_, [&](const Field& field) { return field.name == name; });
  Field& field = fields_.emplace_back();
  field.name = name;
  field.kind = kind;
  return field;
}

StatusOr<const State::Field*> State::Find(std::string_view name, Kind kind) const {
  const auto field = std::ranges::find(fields_, name, &Field::name);
  if (field == fields_.end()) return Malformed(name, "is missing");
  if (field->kind != kind) return Malformed(name, "is of the wrong kind");
  return &*field;
}

void State::SetInt(std::string_view name, int64_t value) { Add(name, Kind::kInt).number = value; }

void State::SetBytes(std::string_view name, std::string value) {
  Add(name, Kind::kBytes).bytes = std::move(value);
}

void State::SetTensors(std::string_view name, TensorList value) {
  Add(name, Kind::kTensors).tensors = std::move(value);
}

void State::SetChildren(std::string_view name, std::vector<State> value) {
  Add(name, Kind::kChildren).children = std::move(value);
}

void State::SetTensor(std::string_view name, Tensor value) {
  Add(name, Kind::kTensors).tensors.push_back(std::move(value));
}

void State::SetChild(std::string_view name, State value) {
  Add(name, Kind::kChildren).children.push_back(std::move(value));
}

void State::SetError(std::string_view name, const Status& value) {
  State error;
  error.SetInt("code", static_cast<int64_t>(value.code()));
  error.SetBytes("message", std::string(value.message()));
  SetChild(name, std::move(error));
}

void State::SetPath(std::string_view name, std::string_view path) {
  SetTensor(name, Tensor::String(path));
}

bool State::Has(std::string_view name) const {
  return std::ranges::find(fields_, name, &Field::name) != fields_.end();
}

StatusOr<int64_t> State::GetInt(std::string_view name) const {
  FL_ASSIGN_OR_RETURN(const Field* field, Find(name, Kind::kInt));
  return field->number;
}

StatusOr<int64_t> State::GetInt(std::string_view name, int64_t lowest, int64_t highest) const {
  FL_ASSIGN_OR_RETURN(const int64_t value, GetInt(name));
  if (value < lowest || value > highest) {
    return Malformed(name, Cat("is ", value, "; expected ", lowest, " to ", highest));
  }
  return value;
}

StatusOr<std::string_view> State::GetBytes(std::string_view name) const {
  FL_ASSIGN_OR_RETURN(const Field* field, Find(name, Kind::kBytes));
  return std::string_view(field->bytes);
}

StatusOr<std::span<const Tensor>> State::GetTensors(std::string_view name) const {
  FL_ASSIGN_OR_RETURN(const Field* field, Find(name, Kind::kTensors));
  return std::span<const Tensor>(field->tensors);
}

StatusOr<std::span<const State>> State::GetChildren(std::string_view name) const {
  FL_ASSIGN_OR_RETURN(const Field* field, Find(name, Kind::kChildren));
  return std::span<const State>(field->children);
}

StatusOr<Tensor> State::GetTensor(std::string_view name) const {
  FL_ASSIGN_OR_RETURN(const std::span<const Tensor> tensors, GetTensors(name));
  if (tensors.size() != 1 || !tensors[0].valid()) return Malformed(name, "is not one tensor");
  return tensors[0];
}

StatusOr<const State*> State::GetChild(std::string_view name) const {
  FL_ASSIGN_OR_RETURN(const std::span<const State> children, GetChildren(name));
  if (children.size() != 1) return Malformed(name, "is not one state");
  return children.data();
}

Status State::GetError(std::string_view name, Status& value) const {
  FL_ASSIGN_OR_RETURN(const State* error, GetChild(name));
  FL_ASSIGN_OR_RETURN(const int64_t code,
                      error->GetInt("code", 0, static_cast<int>(StatusCode::kUnauthenticated)));
  FL_ASSIGN_OR_RETURN(const std::string_view message, error->GetBytes("message"));
  value = Status(static_cast<StatusCode>(code), ToAbsl(message));
  return OkStatus();
}

StatusOr<std::string_view> State::GetPath(std::string_view name) const {
  FL_ASSIGN_OR_RETURN(const Tensor path, GetTensor(name));
  if (path.dtype() != DT_STRING || path.rank() != 0) return Malformed(name, "is not a path");
  return path.scalar<std::string_view>();
}

}  // namespace feedline
