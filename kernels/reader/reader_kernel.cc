#include "feedline/kernels/reader/reader_kernel.h"

#include "feedline/readers/reader.h"
#include "feedline/runtime/kernel/resource_kernel.h"

namespace feedline {
namespace {

class ReaderKernel final : public ResourceKernel {
 public:
  ReaderKernel(const Node& node, ReaderFormat format)
      : ResourceKernel(node, Reader::kKind), format_(std::move(format)) {}

 private:
  StatusOr<ResourcePtr> CreateResource(const Environment& environment) const override {
    return std::make_shared<Reader>(format_, *environment.file_system);
  }

  Status CheckShared(const Resource& existing) const override {
    const std::string theirs = ToString(static_cast<const Reader&>(existing).format());
    if (theirs == ToString(format_)) return OkStatus();
    return errors::InvalidArgument("expected a ", format_, ", found a ", theirs);
  }

  const ReaderFormat format_;
};

}  // namespace

void AddReaderKernel(KernelRegistry& kernels, std::string_view op,
                     std::function<StatusOr<ReaderFormat>(const Node& node)> format_of) {
  kernels.Add(op, [format_of = std::move(format_of)](const Node& node) -> StatusOr<KernelPtr> {
    FL_ASSIGN_OR_RETURN(ReaderFormat format, format_of(node));
    return std::make_unique<ReaderKernel>(node, std::move(format));
  });
}

}  // namespace feedline
