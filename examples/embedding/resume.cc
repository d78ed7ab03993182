// Prints the next two records of a file whose records end with ';', and saves the reader's state.
// Run it again and it goes on from there.
//
//   resume DATA_FILE STATE_FILE
#include <cstdio>

#include "extensions.h"
#include "feedline/graphs.h"

namespace embedding {
namespace {

namespace fl = feedline;
namespace ops = feedline::ops;

fl::Status Resume(const std::string& data_path, const std::string& state_path) {
  fl::OpRegistry registry = ops::StandardOps();
  fl::KernelRegistry kernels = fl::CoreKernels();
  AddExtensions(registry, kernels);

  const fl::Scope scope = fl::Scope::NewRootScope(registry);
  const auto names = ops::FIFOQueue(scope, {fl::DT_STRING});
  const fl::Output reader =
      fl::NodeBuilder(scope, "DelimitedReader").Attr("delimiter", ";").Build().output(0);
  const fl::Output record = ops::ReaderRead(scope, reader, names).value;
  const fl::Output loud = fl::NodeBuilder(scope, "Uppercase").Input(record).Build().output(0);
  const fl::Output old_state = ops::Placeholder(scope, fl::DT_STRING);
  const fl::Output new_state = ops::ReaderSerializeState(scope, reader);
  const fl::Operation restore = ops::ReaderRestoreState(scope, reader, old_state);
  const fl::Operation begin = ops::QueueEnqueue(scope, names, {data_path});
  const fl::Operation close = ops::QueueClose(scope, names);
  FL_RETURN_IF_ERROR(scope.status());

  FL_ASSIGN_OR_RETURN(const auto session, fl::Session::Create(scope.graph(), kernels));
  fl::FileSystem& files = *fl::LocalFileSystem();
  const fl::StatusOr<std::string> saved =
      fl::ReadWholeFile(files, state_path, fl::Limit::kRecordBytes);
  if (absl::IsNotFound(saved.status())) {
    FL_RETURN_IF_ERROR(session->Run({}, {}, {begin.name()}).status());
  } else {
    FL_RETURN_IF_ERROR(saved.status());
    const fl::Feeds feeds = {{old_state.name(), fl::Tensor::String(*saved)}};
    FL_RETURN_IF_ERROR(session->Run(feeds, {}, {restore.name()}).status());
  }
  FL_RETURN_IF_ERROR(session->Run({}, {}, {close.name()}).status());

  for (int i = 0; i < 2; ++i) {
    const fl::StatusOr<fl::TensorList> values = session->Run({}, {loud.name()});
    if (absl::IsOutOfRange(values.status())) break;
    FL_RETURN_IF_ERROR(values.status());
    std::puts(fl::Printable(values->front().scalar<std::string_view>()).c_str());
  }
  FL_ASSIGN_OR_RETURN(const fl::TensorList state, session->Run({}, {new_state.name()}));
  return fl::WriteFileAtomically(files, state_path, state[0].scalar<std::string_view>());
}

}  // namespace
}  // namespace embedding

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: resume DATA_FILE STATE_FILE\n", stderr);
    return 2;
  }
  const feedline::Status status = embedding::Resume(argv[1], argv[2]);
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
