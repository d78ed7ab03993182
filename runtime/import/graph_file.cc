#include "feedline/runtime/import/graph_file.h"

#include <algorithm>
#include <climits>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "feedline/base/limits.h"
#include "feedline/io/stream/encoding.h"
#include "feedline/io/stream/sniff.h"
#include "feedline/proto/parsing.h"
#include "feedline/runtime/import/wire_scan.h"
#include "google/protobuf/io/coded_stream.h"

namespace feedline::loading {
namespace {

using namespace std::string_view_literals;  // NOLINT(google-build-using-namespace)

enum class Kind { kGraph, kMetaGraph, kSavedModel };

constexpr std::string_view kExpected = "expected a GraphDef, a MetaGraphDef or a SavedModel";
constexpr std::string_view kSpaces = " \t\r\n\f\v";

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '>'; }

// Each kind holds the next simpler one in field 2, and a GraphDef has its nodes in field 1. Only
// at the right depth does that lead to something with a name and an op.
std::optional<Kind> BinaryKind(std::string_view bytes) {
  std::optional<Kind> found;
  std::optional<std::string_view> graph = bytes;
  for (const Kind kind : {Kind::kGraph, Kind::kMetaGraph, Kind::kSavedModel}) {
    if (!graph) break;
    const std::string_view node = FirstField(*graph, 1).value_or("");
    const std::string_view op = FirstField(node, 2).value_or("");
    if (FirstField(node, 1) && !op.empty() && std::ranges::all_of(op, IsNameCharacter))
      found = kind;
    graph = FirstField(*graph, 2);
  }
  return found;
}

// By the name of the first field.
std::optional<Kind> TextKind(std::string_view text) {
  const auto skip_to = [&](size_t position) {
    text.remove_prefix(std::min(position, text.size()));
  };
  for (skip_to(text.find_first_not_of(kSpaces)); text.starts_with('#');
       skip_to(text.find_first_not_of(kSpaces))) {
    skip_to(text.find('\n'));
  }
  const std::string_view name(text.begin(), std::ranges::find_if_not(text, IsNameCharacter));
  skip_to(text.find_first_not_of(kSpaces, name.size()));
  if (text.find_first_of(":{<") != 0) return std::nullopt;
  const auto among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  if (among({"node", "versions", "version", "library", "debug_info"})) return Kind::kGraph;
  if (among({"meta_info_def", "graph_def", "saver_def", "collection_def", "signature_def",
             "asset_file_def", "object_graph_def"})) {
    return Kind::kMetaGraph;
  }
  if (among({"saved_model_schema_version", "meta_graphs"})) return Kind::kSavedModel;
  return std::nullopt;
}

// What people pass by mistake.
std::string DescribeOtherFile(std::string_view bytes) {
  if (bytes.find_first_not_of(kSpaces) == std::string_view::npos) return "an empty file";
  if (bytes.starts_with("\x1F\x8B")) return "a gzip file; unpack it first";
  if (const std::string_view wrapper = DescribeWrapper(bytes); !wrapper.empty()) {
    return std::string(wrapper);
  }

  if (bytes.starts_with("model_checkpoint_path") ||
      bytes.ends_with("\x57\xFB\x80\x8B\x24\x75\x47\xDB")) {
    return "part of a checkpoint; its graph is the file that ends in .meta";
  }
  // A record starts with a 64-bit length and has 16 bytes of framing.
  if (bytes.size() >= 16 && bytes.substr(4, 4) == "\0\0\0\0"sv &&
      bytes.substr(8, 4) != "\0\0\0\0"sv) {
    return "what looks like a TFRecord file; `feedline cat` prints those";
  }
  const std::string_view content = DescribeContent(bytes);
  if (!content.empty() && content != "text") return std::string(content);
  return Cat("a file that starts with ", Quote(bytes.substr(0, 24)));
}

Status ParseText(std::string_view text, google::protobuf::Message& message) {
  return proto::ParseText(text, message);
}

Status ParseBinary(std::string_view bytes, google::protobuf::Message& message) {
  if (proto::ParseBinary(bytes, message)) return OkStatus();
  return ExplainParseFailure(bytes, *message.GetDescriptor());
}

proto::MetaGraphDef ChooseGraph(proto::SavedModel& model) {
  auto& graphs = *model.mutable_meta_graphs();
  if (graphs.empty()) return {};
  auto chosen = std::find_if(graphs.begin(), graphs.end(), [](const proto::MetaGraphDef& graph) {
    return std::ranges::any_of(graph.collection_def(),
                               [](const auto& entry) { return entry.key() == "queue_runners"; });
  });
  if (chosen == graphs.end()) chosen = graphs.begin();
  if (graphs.size() > 1) {
    Warn(Cat("the SavedModel holds ", graphs.size(), " graphs; using the one tagged ",
             Quote(absl::StrJoin(chosen->meta_info_def().tags(), ","))));
  }
  return std::move(*chosen);
}

}  // namespace

StatusOr<proto::MetaGraphDef> ParseGraphFile(std::string_view bytes) {
  FL_RETURN_IF_ERROR(CheckLimit(Limit::kGraphBytes, bytes.size(), "the graph"));
  if (bytes.size() >= INT_MAX) {
    return errors::ResourceExhausted("a graph holds under 2 GiB, found ", bytes.size(), " bytes");
  }
  std::optional<Kind> kind = BinaryKind(bytes);
  const auto parse = kind ? ParseBinary : ParseText;
  std::string text;
  if (!kind) {
    FL_ASSIGN_OR_RETURN(text, DecodeText(bytes));
    kind = TextKind(text);
    if (!kind) return errors::InvalidArgument(kExpected, ", found ", DescribeOtherFile(bytes));
    bytes = text;
  }

  proto::MetaGraphDef result;
  if (kind == Kind::kGraph) {
    FL_RETURN_IF_ERROR(parse(bytes, *result.mutable_graph_def()));
  } else if (kind == Kind::kMetaGraph) {
    FL_RETURN_IF_ERROR(parse(bytes, result));
  } else {
    proto::SavedModel model;
    FL_RETURN_IF_ERROR(parse(bytes, model));
    result = ChooseGraph(model);
  }
  if (result.graph_def().node().empty()) return errors::InvalidArgument("the graph has no nodes");
  return result;
}

}  // namespace feedline::loading
