#include "feedline/proto/parsing.h"

#include <algorithm>
#include <climits>

#include "feedline/base/limits.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/stubs/common.h"
#include "google/protobuf/text_format.h"

namespace feedline::proto {
namespace {

// Counts brackets, so that the limit holds for the fields that the parser skips too.
Status CheckTextNesting(std::string_view text) {
  const int limit = NestingLimit();
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '#') {
      i = std::min(text.find('\n', i), text.size());
    } else if (c == '"' || c == '\'') {
      for (++i; i < text.size() && text[i] != c && text[i] != '\n'; ++i) i += text[i] == '\\';
    } else if (c == '}' || c == '>' || c == ']') {
      depth = std::max(depth - 1, 0);
    } else if ((c == '{' || c == '<' || c == '[') && ++depth > limit) {
      const auto line = std::ranges::count(text.substr(0, i), '\n') + 1;
      return CheckLimit(Limit::kNesting, depth, Cat("line ", line));
    }
  }
  return OkStatus();
}

// Keeps the first error. Warnings are about the fields that are skipped.
struct FirstError : google::protobuf::io::ErrorCollector {
  static std::string At(int line, int column, std::string_view message) {
    return Cat("line ", line + 1, ", column ", column + 1, ": ", Printable(message.substr(0, 300)));
  }
  void Error(int line, int column, std::string_view message) {
    if (status.ok()) status = errors::InvalidArgument(At(line, column, message));
  }
  void Warning(int line, int column, std::string_view message) const {
    if (on_skipped) on_skipped(At(line, column, message));
  }

#if GOOGLE_PROTOBUF_VERSION < 4022000
  void AddError(int line, int column, const std::string& message) override {
    Error(line, column, message);
  }
  void AddWarning(int line, int column, const std::string& message) override {
    Warning(line, column, message);
  }
#else
  void RecordError(int line, int column, absl::string_view message) override {
    Error(line, column, FromAbsl(message));
  }
  void RecordWarning(int line, int column, absl::string_view message) override {
    Warning(line, column, FromAbsl(message));
  }
#endif

  Status status;
  std::function<void(std::string_view)> on_skipped;
};

}  // namespace

int NestingLimit() {
  return static_cast<int>(std::min<int64_t>(GetLimit(Limit::kNesting), INT_MAX));
}

bool ParseBinary(std::string_view bytes, google::protobuf::MessageLite& message) {
  if (bytes.size() > INT_MAX) return false;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                                               static_cast<int>(bytes.size()));
  input.SetRecursionLimit(NestingLimit());
  return message.ParseFromCodedStream(&input) && input.ConsumedEntireMessage();
}

Status ParseText(std::string_view text, google::protobuf::Message& message,
                 const std::function<void(std::string_view warning)>& on_skipped) {
  FL_RETURN_IF_ERROR(CheckTextNesting(text));
  FirstError error;
  error.on_skipped = on_skipped;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(true);
  parser.AllowUnknownExtension(true);
  google::protobuf::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  if (!parser.Parse(&input, &message)) error.Error(0, 0, "syntax error");
  return error.status;
}

}  // namespace feedline::proto
