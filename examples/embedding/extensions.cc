#include "extensions.h"

#include <cctype>

namespace embedding {
namespace {

namespace fl = feedline;

fl::Status Uppercase(const fl::Node& /*node*/, fl::KernelContext& context) {
  const fl::Tensor& input = context.input(0);
  std::vector<std::string> texts;
  for (const std::string_view text : input.flat<std::string_view>()) {
    for (char& c : texts.emplace_back(text)) {
      c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    }
  }
  context.set_output(0, fl::Tensor::Strings(texts).Reshaped(input.shape()));
  return fl::OkStatus();
}

// Records that each end with one byte. The base class keeps the position, which is what lets the
// reader save its state, and it also inflates the file and adds the place to errors.
class DelimitedCursor final : public fl::StreamCursor {
 public:
  DelimitedCursor(std::string path, fl::FileStream file, const fl::CursorOptions& options, char end)
      : StreamCursor(std::move(path), std::move(file), options), end_(end) {}

 private:
  size_t TakeBuffered(size_t limit, size_t max_bytes, fl::RecordBatch& out) override {
    const std::string_view window = bytes().window();
    size_t used = 0;
    for (; limit > 0 && used < max_bytes; --limit) {
      const size_t end = window.find(end_, used);
      if (end == std::string_view::npos) break;
      out.Add(window.substr(used, end - used), bytes().offset() + used);
      used = end + 1;
    }
    bytes().Consume(used);
    return used;
  }

  fl::StatusOr<bool> Prepare() override {
    for (size_t searched = 0; bytes().window().find(end_, searched) == std::string_view::npos;) {
      searched = bytes().window().size();
      FL_RETURN_IF_ERROR(fl::CheckLimit(fl::Limit::kRecordBytes, searched, "the record"));
      if (bytes().PullMore()) continue;
      FL_RETURN_IF_ERROR(bytes().status());
      if (searched == 0) return false;
      return fl::errors::DataLoss("expected a delimiter, found the end of the file");
    }
    return true;
  }

  const char end_;
};

fl::StatusOr<fl::ReaderFormat> DelimitedFormat(const fl::Node& node) {
  const auto& delimiter = node.attr<std::string>("delimiter");
  if (delimiter.size() != 1) {
    return fl::errors::InvalidArgument("expected a delimiter of one byte, found ",
                                       fl::Quote(delimiter));
  }
  const auto open = [end = delimiter[0]](
                        fl::FileSystem& files, const std::string& path,
                        const fl::CursorOptions& options) -> fl::StatusOr<fl::CursorPtr> {
    FL_ASSIGN_OR_RETURN(fl::FileStream file, fl::StreamCursor::Open(files, path, options));
    return std::make_unique<DelimitedCursor>(path, std::move(file), options, end);
  };
  return fl::ReaderFormat{.kind = "DelimitedReader",
                          .layout = "delimiter=" + fl::Quote(delimiter),
                          .keys = fl::KeyStyle::kIndex,
                          .open = open};
}

}  // namespace

void AddExtensions(fl::OpRegistry& ops, fl::KernelRegistry& kernels) {
  ops.Add("Uppercase", "Each string in capitals.").Input("text: string").Output("output: string");
  kernels.AddFunction("Uppercase", Uppercase);

  ops.Add("DelimitedReader", "A reader of records that each end with `delimiter`.")
      .Output("reader_handle: resource")
      .Attr("delimiter: string")
      .Traits({fl::Trait::kResource});
  fl::AddReaderKernel(kernels, "DelimitedReader", DelimitedFormat);
}

}  // namespace embedding
