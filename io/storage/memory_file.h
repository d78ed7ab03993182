// Strings as files.
#ifndef FEEDLINE_IO_STORAGE_MEMORY_FILE_H_
#define FEEDLINE_IO_STORAGE_MEMORY_FILE_H_

#include <memory>
#include <string>

#include "feedline/io/storage/file_system.h"

namespace feedline {

std::unique_ptr<InputFile> MemoryInput(std::shared_ptr<const std::string> bytes);
// Appends to `bytes`.
std::unique_ptr<OutputFile> MemoryOutput(std::shared_ptr<std::string> bytes);

}  // namespace feedline

#endif  // FEEDLINE_IO_STORAGE_MEMORY_FILE_H_
