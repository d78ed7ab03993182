#include "feedline/io/stream/file_stream.h"

#include <algorithm>

#include "feedline/base/interruption.h"
#include "feedline/io/stream/inflater.h"
#include "feedline/io/stream/sniff.h"

namespace feedline {
namespace {

// Reads a file in order, and notices if it does not stay as it was.
class FileSource final : public ByteSource {
 public:
  // `head` is what has been read of the file already.
  FileSource(std::unique_ptr<InputFile> file, FileIdentity identity, std::string head)
      : file_(std::move(file)), size_(file_->size()), identity_(identity), head_(std::move(head)) {}

  StatusOr<size_t> Read(std::span<char> out) override {
    size_t count = 0;
    if (!size_ && offset_ < head_.size()) {
      count = head_.copy(out.data(), out.size(), offset_);
    } else {
      FL_ASSIGN_OR_RETURN(count, file_->Read(offset_, out));
    }
    offset_ += count;
    if (count == 0) FL_RETURN_IF_ERROR(CheckUnchanged());
    return count;
  }

  std::optional<uint64_t> size() const override { return size_; }
  void Seek(uint64_t offset) override { offset_ = offset; }

 private:
  Status CheckUnchanged() {
    if (!size_) return OkStatus();
    if (offset_ < *size_) {
      return errors::DataLoss("the file was cut while it was read: it had ", *size_,
                              " bytes, and now has at most ", offset_);
    }
    // Remote objects do not change in place, and each further request is slow.
    if (file_->preferred_read_bytes() > 0) return OkStatus();
    FL_ASSIGN_OR_RETURN(const FileIdentity now, Identify(*file_));
    if (now != identity_) return errors::DataLoss("the file was rewritten while it was read");
    return OkStatus();
  }

  const std::unique_ptr<InputFile> file_;
  const std::optional<uint64_t> size_;
  const FileIdentity identity_;
  const std::string head_;
  uint64_t offset_ = 0;
};

class FailingSource final : public ByteSource {
 public:
  explicit FailingSource(Status status) : status_(std::move(status)) {}
  StatusOr<size_t> Read(std::span<char>) override { return status_; }

 private:
  const Status status_;
};

// A pipe is not waited for beyond a few bytes, since its writer may be waiting for an answer.
StatusOr<std::string> ReadHead(InputFile& file) {
  const size_t enough = file.size() ? kSniffBytes : 16;
  std::string head(kSniffBytes, '\0');
  size_t filled = 0;
  while (filled < enough) {
    const StatusOr<size_t> count = file.Read(filled, std::span(head).subspan(filled));
    // What has left a pipe could not be had again.
    if (IsInterruption(count.status()) && filled > 0 && !file.size()) break;
    FL_RETURN_IF_ERROR(count.status());
    if (*count == 0) break;
    filled += *count;
  }
  head.resize(filled);
  return head;
}

// A setting is overruled only by a file that is named as compressed, or that is a whole stream.
StatusOr<Compression> ChooseForAnyBytes(std::string_view path, std::string_view head, bool is_pipe,
                                        Compression setting) {
  const Compression found = CompressionOfAnyBytes(path, head, is_pipe);
  if (setting == Compression::kNone && found != setting &&
      (CompressionOfName(path) != Compression::kNone || Inflate(head, found).ok())) {
    return WrongCompression(setting, found);
  }
  const std::string_view wrapper = DescribeWrapperOfAnyBytes(path, head);
  if (!wrapper.empty()) return errors::DataLoss("found ", wrapper);
  return setting == Compression::kAuto ? found : setting;
}

// The compression to read with, or why the file is not what the options say.
StatusOr<Compression> ChooseCompression(std::string_view path, std::string_view head,
                                        std::optional<uint64_t> size,
                                        const StreamOptions& options) {
  const Resemblance plain = options.resembles ? options.resembles(head, size) : Resemblance::kNone;
  if (plain == Resemblance::kAnyBytes &&
      (options.compression == Compression::kAuto || options.compression == Compression::kNone)) {
    return ChooseForAnyBytes(path, head, !size, options.compression);
  }
  CompressionGuess guess{Compression::kNone, true};
  if (plain != Resemblance::kCertain) {
    if (const std::string_view wrapper = DescribeWrapper(head); !wrapper.empty()) {
      return errors::DataLoss("found ", wrapper);
    }
    guess = GuessCompression(head);
    // Two bytes of magic are weaker evidence than a plausible start; gzip's full magic is not.
    const bool is_weak =
        !guess.certain && !HasGzipMagic(head) && guess.compression != Compression::kSnappy;
    if (plain == Resemblance::kPlausible && is_weak) guess = {};
    if (IsNamedSnappy(path, head)) guess = {Compression::kSnappy, true};
  }
  if (options.compression == Compression::kAuto) return guess.compression;
  const bool header_fits = (options.compression == Compression::kGzip && HasGzipMagic(head)) ||
                           (options.compression == Compression::kZlib && HasZlibMagic(head));
  if (guess.certain && guess.compression != options.compression &&
      (!header_fits || plain == Resemblance::kCertain)) {
    return WrongCompression(options.compression, guess.compression);
  }
  return options.compression;
}

}  // namespace

StatusOr<FileStream> OpenStream(FileSystem& files, const std::string& path,
                                const StreamOptions& options) {
  if (options.expected && options.expected->is_pipe()) {
    return errors::FailedPrecondition("cannot resume inside ", Quote(path),
                                      ": it was a pipe, which can be read only once");
  }
  FL_ASSIGN_OR_RETURN(std::unique_ptr<InputFile> file, files.Open(path));
  FL_ASSIGN_OR_RETURN(const FileIdentity identity, Identify(*file));
  if (options.expected) FL_RETURN_IF_ERROR(CheckSameFile(path, *options.expected, identity));

  FL_ASSIGN_OR_RETURN(std::string head, ReadHead(*file));
  const StatusOr<Compression> compression = ChooseCompression(path, head, file->size(), options);
  if (!compression.ok()) {
    return FileStream{ByteStream(std::make_unique<FailingSource>(compression.status())), identity,
                      Compression::kNone, /*mistaken=*/true};
  }

  if (options.notes != nullptr) options.notes->compression = *compression;
  constexpr size_t kLargestBuffer = size_t{64} << 20;
  const size_t asked = std::min(options.buffer_bytes, kLargestBuffer);
  const size_t preferred = file->preferred_read_bytes();
  const size_t buffer_bytes = asked > 0 ? asked : ByteStream::kDefaultBufferBytes;
  InputFile* const seekable = file->size() ? file.get() : nullptr;
  auto source = std::make_unique<FileSource>(std::move(file), identity, std::move(head));
  if (*compression == Compression::kNone) {
    return FileStream{ByteStream(std::move(source), std::max(buffer_bytes, preferred)), identity,
                      *compression, /*mistaken=*/false, seekable};
  }
  // The input buffer is smaller, to leave the cache to the output.
  ByteStream compressed(std::move(source), std::max(buffer_bytes / 4, preferred));
  return FileStream{ByteStream(Inflater(std::move(compressed), *compression,
                                        InflateEngine::kFastest, options.notes),
                               buffer_bytes),
                    identity, *compression};
}

}  // namespace feedline
