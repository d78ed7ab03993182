// Writes a few TFRecord files, builds a pipeline that reads them, and prints shuffled batches.
//
//   ./bazelw run //examples:quickstart [-- FOLDER]
//
// With a folder, it leaves the records there, and the graph as quickstart.meta.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "feedline/graphs.h"

namespace feedline {
namespace {

constexpr int kFiles = 2;
constexpr int kRecordsPerFile = 5;
constexpr int kEpochs = 2;

Status WriteRecords(const std::string& folder) {
  FL_RETURN_IF_ERROR(LocalFileSystem()->CreateFolders(folder));
  for (int file = 0; file < kFiles; ++file) {
    const std::string path = Cat(folder, "/points-", file, ".tfrecord");
    FL_ASSIGN_OR_RETURN(const auto writer, RecordWriter::Create(*LocalFileSystem(), path));
    for (int id = file * kRecordsPerFile; id < (file + 1) * kRecordsPerFile; ++id) {
      const auto x = static_cast<float>(id);
      FL_RETURN_IF_ERROR(writer->Write(EncodeExample({{
          {"id", {.kind = FeatureKind::kInt64, .ints = {id}}},
          {"point", {.kind = FeatureKind::kFloat, .floats = {x / 2, x * x}}},
      }})));
    }
    FL_RETURN_IF_ERROR(writer->Close());
  }
  return OkStatus();
}

// File names -> reader -> parser -> shuffling queue -> batches of ids and points.
OutputList BuildPipeline(const Scope& scope, const std::string& folder) {
  const Output files = ops::MatchFilenamesOnce(scope, folder + "/points-*.tfrecord");
  const Output names = ops::StringInputProducer(scope, files, {.num_epochs = kEpochs, .seed = 1});
  const Output record = ops::ReaderRead(scope, ops::TFRecordReader(scope), names).value;
  const ops::ParsedFeatures parsed = ops::ParseFeatures(
      scope, record,
      {{"id", ops::FixedLenFeature{DT_INT64}}, {"point", ops::FixedLenFeature{DT_FLOAT, {2}}}});
  return ops::ShuffleBatch(scope, {parsed.dense("id"), parsed.dense("point")}, {.batch_size = 4},
                           {.min_after_dequeue = 6, .seed = 2});
}

Status PrintBatches(const Scope& scope, const OutputList& batch) {
  ClientSession session(scope, {.deterministic = true});
  FL_RETURN_IF_ERROR(session.StartQueueRunners());
  for (int64_t rows = 0;;) {
    const StatusOr<TensorList> values = session.Run(batch);
    if (absl::IsOutOfRange(values.status())) {
      std::puts(Cat("End of input after ", rows, " rows.").c_str());
      return OkStatus();
    }
    FL_RETURN_IF_ERROR(values.status());
    std::puts(Cat("id ", (*values)[0], "  point ", (*values)[1]).c_str());
    rows += (*values)[0].dim(0);
  }
}

Status Quickstart(const std::string& folder) {
  FL_RETURN_IF_ERROR(WriteRecords(folder));
  const Scope scope = Scope::NewRootScope();
  const OutputList batch = BuildPipeline(scope, folder);
  FL_RETURN_IF_ERROR(PrintBatches(scope, batch));
  FL_ASSIGN_OR_RETURN(const std::string graph, ExportGraph(*scope.graph()));
  return WriteFileAtomically(*LocalFileSystem(), folder + "/quickstart.meta", graph);
}

}  // namespace
}  // namespace feedline

int main(int argc, char** argv) {
  std::error_code error;
  // `bazel run` starts a program in a folder of its own, and says where the user was.
  if (const char* start = std::getenv("BUILD_WORKING_DIRECTORY")) {
    std::filesystem::current_path(start, error);
  }
  const bool keep = argc > 1;
  std::string folder =
      keep ? argv[1] : std::filesystem::temp_directory_path(error) / "feedline-XXXXXX";
  if (!keep && mkdtemp(folder.data()) == nullptr) {
    std::perror(folder.c_str());
    return 1;
  }
  const feedline::Status status = feedline::Quickstart(folder);
  if (!keep) std::filesystem::remove_all(folder, error);
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
