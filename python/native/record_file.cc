// Reading records by number, and finding where a file can be split.
#include "feedline/loaders/record_file.h"

#include "feedline/formats/tfrecord.h"
#include "feedline/loaders/order/frame_starts.h"
#include "feedline/python/native/interpreter.h"
#include "feedline/python/native/loader_options.h"
#include "feedline/python/native/module.h"

namespace feedline::python {
namespace {

RecordFile Open(const py::dict& given) {
  LoaderOptions options = ToLoaderOptions(given);
  return ValueOrThrow(AwaitingStorage([&] { return RecordFile::Open(std::move(options)); }));
}

py::list PathsOf(const RecordFile& file) {
  py::list paths;
  for (const std::string& path : file.files()) paths.append(py::bytes(path));
  return paths;
}

py::bytes Read(const RecordFile& file, int64_t index) {
  return ValueOrThrow(AwaitingStorage([&] { return file.Read(index); }));
}

py::list ReadMany(const RecordFile& file, const py::list& numbers) {
  std::vector<int64_t> indexes;
  for (const py::handle number : numbers) indexes.push_back(number.cast<int64_t>());
  const RecordBatch batch = ValueOrThrow(AwaitingStorage([&] { return file.ReadMany(indexes); }));
  py::list records;
  for (const std::string_view record : batch.values) {
    records.append(py::bytes(record.data(), record.size()));
  }
  return records;
}

// The first frame of each block of the one file, and then its size. Empty if it cannot be split.
StatusOr<std::vector<uint64_t>> FindBlockStarts(LoaderOptions options, uint64_t block_bytes) {
  FL_ASSIGN_OR_RETURN(options, loaders::Resolve(std::move(options)));
  const std::string& path = options.files[0];
  FL_ASSIGN_OR_RETURN(const CursorPtr cursor, OpenRecords(*options.file_system, path,
                                                          {.compression = options.compression}));
  std::vector<uint64_t> offsets;
  if (!cursor->splittable()) return offsets;
  const uint64_t size = cursor->position().file->size;
  for (uint64_t at = 0; at < size; at += block_bytes) offsets.push_back(at);
  offsets.push_back(size);
  return loaders::FindFrameStarts(options, path, std::move(offsets));
}

py::list BlockStarts(const py::dict& given, uint64_t block_bytes) {
  LoaderOptions options = ToLoaderOptions(given);
  py::list starts;
  const auto find = [&] { return FindBlockStarts(std::move(options), block_bytes); };
  for (const uint64_t start : ValueOrThrow(AwaitingStorage(find))) starts.append(start);
  return starts;
}

}  // namespace

void BindRecordFile(py::module_& module) {
  py::class_<RecordFile>(module, "RecordFile", py::module_local())
      .def(py::init(&Open))
      .def("size", &RecordFile::size)
      .def("files", &PathsOf)
      .def("read", &Read)
      .def("read_many", &ReadMany);
  module.def("block_starts", &BlockStarts);
}

}  // namespace feedline::python
