#include "feedline/io/storage/memory_file.h"

#include <utility>

namespace feedline {
namespace {

class MemoryReader final : public InputFile {
 public:
  explicit MemoryReader(std::shared_ptr<const std::string> bytes) : bytes_(std::move(bytes)) {}

  StatusOr<size_t> Read(uint64_t offset, std::span<char> out) override {
    return offset < bytes_->size() ? bytes_->copy(out.data(), out.size(), offset) : 0;
  }
  std::optional<uint64_t> size() const override { return bytes_->size(); }

 private:
  const std::shared_ptr<const std::string> bytes_;
};

class MemoryWriter final : public OutputFile {
 public:
  explicit MemoryWriter(std::shared_ptr<std::string> bytes) : bytes_(std::move(bytes)) {}

  Status Write(std::string_view bytes) override {
    bytes_->append(bytes);
    return OkStatus();
  }
  Status Close() override { return OkStatus(); }

 private:
  const std::shared_ptr<std::string> bytes_;
};

}  // namespace

std::unique_ptr<InputFile> MemoryInput(std::shared_ptr<const std::string> bytes) {
  return std::make_unique<MemoryReader>(std::move(bytes));
}

std::unique_ptr<OutputFile> MemoryOutput(std::shared_ptr<std::string> bytes) {
  return std::make_unique<MemoryWriter>(std::move(bytes));
}

}  // namespace feedline
