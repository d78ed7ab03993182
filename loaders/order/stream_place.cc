#include "feedline/loaders/order/stream_place.h"

#include <algorithm>

#include "feedline/readers/position_state.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"

namespace feedline::loaders {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr int64_t kLargestCount = int64_t{1} << 62;
constexpr int64_t kLastPass = int64_t{1} << 40;

std::string PackOrigins(std::span<const Origin> origins) {
  std::vector<int64_t> numbers;
  for (const Origin& origin : origins) {
    // In a range that does not know their numbers, records count from kUncounted.
    const int64_t index = origin.index < kUncounted ? origin.index : kUncounted - 1 - origin.index;
    numbers.insert(numbers.end(), {origin.file, index, origin.offset});
  }
  return PackNumbers(numbers);
}

StatusOr<std::vector<Origin>> UnpackOrigins(const State& state, std::string_view name,
                                            int64_t files) {
  FL_ASSIGN_OR_RETURN(const std::vector<int64_t> numbers, UnpackNumbers(state, name, 3));
  std::vector<Origin> origins;
  for (auto at = numbers.begin(); at != numbers.end(); at += 3) {
    if (at[0] < 0 || at[0] >= files || at[1] <= -kUncounted || at[1] >= kUncounted || at[2] < 0) {
      return errors::DataLoss("the saved records do not belong to this loader's files");
    }
    origins.push_back({at[0], at[1] >= 0 ? at[1] : kUncounted - 1 - at[1], at[2]});
  }
  return origins;
}

// In version 1, a chunk of records is their values, their origins and perhaps their keys.
Status AddOrigins(const State& state, std::string_view name, std::vector<Origin>& origins) {
  if (!state.Has(name)) return OkStatus();
  FL_ASSIGN_OR_RETURN(const std::span<const Tensor> tensors, state.GetTensors(name));
  for (const Tensor& tensor : tensors) {
    if (tensor.dtype() != DT_INT64) continue;
    const std::span<const int64_t> numbers = tensor.flat<int64_t>();
    if (numbers.size() % 3 != 0 || std::ranges::any_of(numbers, [](int64_t n) { return n < 0; })) {
      return errors::DataLoss("the saved records have no places");
    }
    for (auto at = numbers.begin(); at != numbers.end(); at += 3) {
      origins.push_back({at[0], at[1], at[2]});
    }
  }
  return OkStatus();
}

Status UpgradeStage(const State& stage, StreamPlace& place) {
  FL_ASSIGN_OR_RETURN(const std::string_view name, stage.GetBytes("stage"));
  if (name == "Map" || name == "Prefetch") {
    FL_ASSIGN_OR_RETURN(const auto held, stage.GetChildren(name == "Map" ? "inputs" : "outcomes"));
    for (const State& batch : held) FL_RETURN_IF_ERROR(AddOrigins(batch, "element", place.due));
  } else if (name == "Rebatch") {
    return AddOrigins(stage, "elements", place.due);
  } else if (name == "Repeat") {
    FL_ASSIGN_OR_RETURN(place.epochs_done, stage.GetInt("counted"));
    FL_ASSIGN_OR_RETURN(place.pass_is_empty, stage.GetInt("pass_is_empty", 0, 1));
  } else if (name == "ShufflePool") {
    FL_ASSIGN_OR_RETURN(const State* random, stage.GetChild("random"));
    FL_ASSIGN_OR_RETURN(place.random, Philox::Restore(*random));
    return AddOrigins(stage, "elements", place.pool);
  } else if (name == "Records") {
    FL_ASSIGN_OR_RETURN(place.files.pass, stage.GetInt("pass"));
    FL_ASSIGN_OR_RETURN(place.skipped_ranges, stage.GetInt("skipped_ranges"));
    FL_ASSIGN_OR_RETURN(place.files.begun, stage.GetInt("file", 0, kLargestCount));
    if (!stage.Has("position")) return OkStatus();
    FL_ASSIGN_OR_RETURN(const State* saved, stage.GetChild("position"));
    FL_ASSIGN_OR_RETURN(RecordPosition position, RestorePosition(*saved));
    place.files.open.push_back({place.files.begun++, std::move(position)});
  } else {
    return errors::InvalidArgument("the state is of a dataset with the stage ", Quote(name),
                                   ", and not of a loader");
  }
  return OkStatus();
}

}  // namespace

std::string PackNumbers(std::span<const int64_t> numbers) {
  std::string packed;
  for (const int64_t number : numbers) {
    uint8_t bytes[10];
    packed.append(bytes, CodedOutputStream::WriteVarint64ToArray(
                             WireFormatLite::ZigZagEncode64(number), bytes));
  }
  return packed;
}

StatusOr<std::vector<int64_t>> UnpackNumbers(const State& state, std::string_view name,
                                             size_t multiple_of) {
  FL_ASSIGN_OR_RETURN(const std::string_view packed, state.GetBytes(name));
  const int size = static_cast<int>(std::min<size_t>(packed.size(), INT_MAX));
  CodedInputStream input(reinterpret_cast<const uint8_t*>(packed.data()), size);
  std::vector<int64_t> numbers;
  bool intact = true;
  for (uint64_t number = 0; intact && input.CurrentPosition() < size;) {
    intact = input.ReadVarint64(&number);
    numbers.push_back(WireFormatLite::ZigZagDecode64(number));
  }
  if (intact && numbers.size() % multiple_of == 0) return numbers;
  return errors::DataLoss("the saved value ", Quote(name), " is cut");
}

State SavePlace(const StreamPlace& place) {
  State state;
  state.SetInt("pass", place.files.pass);
  state.SetInt("begun", place.files.begun);
  state.SetInt("turn", place.files.turn);
  std::vector<State> open;
  for (const FilesPlace::Open& file : place.files.open) {
    open.push_back(SavePosition(file.position));
    open.back().SetInt("number", file.number);
  }
  state.SetChildren("open", std::move(open));
  state.SetInt("epochs_done", place.epochs_done);
  state.SetInt("pass_is_empty", place.pass_is_empty ? 1 : 0);
  state.SetInt("skipped_ranges", place.skipped_ranges);
  state.SetBytes("pool", PackOrigins(place.pool));
  if (place.random) state.SetChild("random", place.random->Save());
  state.SetBytes("due", PackOrigins(place.due));
  return state;
}

StatusOr<StreamPlace> RestorePlace(const State& state, int64_t files) {
  StreamPlace place;
  FL_ASSIGN_OR_RETURN(place.files.pass, state.GetInt("pass", 0, kLastPass));
  FL_ASSIGN_OR_RETURN(place.files.begun, state.GetInt("begun", 0, files));
  FL_ASSIGN_OR_RETURN(const std::span<const State> open, state.GetChildren("open"));
  for (const State& saved : open) {
    FilesPlace::Open& file = place.files.open.emplace_back();
    FL_ASSIGN_OR_RETURN(file.number, saved.GetInt("number", 0, place.files.begun - 1));
    FL_ASSIGN_OR_RETURN(file.position, RestorePosition(saved));
  }
  FL_ASSIGN_OR_RETURN(place.files.turn, state.GetInt("turn", 0, std::ssize(open)));
  FL_ASSIGN_OR_RETURN(place.epochs_done, state.GetInt("epochs_done", 0, kLargestCount));
  FL_ASSIGN_OR_RETURN(place.pass_is_empty, state.GetInt("pass_is_empty", 0, 1));
  FL_ASSIGN_OR_RETURN(place.skipped_ranges, state.GetInt("skipped_ranges", 0, kLargestCount));
  FL_ASSIGN_OR_RETURN(place.pool, UnpackOrigins(state, "pool", files));
  FL_ASSIGN_OR_RETURN(place.due, UnpackOrigins(state, "due", files));
  if (state.Has("random")) {
    FL_ASSIGN_OR_RETURN(const State* random, state.GetChild("random"));
    FL_ASSIGN_OR_RETURN(place.random, Philox::Restore(*random));
  }
  return place;
}

StatusOr<State> UpgradePlace(std::span<const State> stages) {
  StreamPlace place;
  for (const State& stage : stages) FL_RETURN_IF_ERROR(UpgradeStage(stage, place));
  return SavePlace(place);
}

}  // namespace feedline::loaders
