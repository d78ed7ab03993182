// A file as one record.
#ifndef FEEDLINE_FORMATS_WHOLE_FILE_H_
#define FEEDLINE_FORMATS_WHOLE_FILE_H_

#include <string>

#include "feedline/formats/record_cursor.h"

namespace feedline {

// Reads the file here and now, up to Limit::kRecordBytes. With Compression::kNone the record is the
// file's bytes, whatever they look like.
StatusOr<CursorPtr> OpenWholeFile(FileSystem& files, const std::string& path,
                                  const CursorOptions& options = {});

// A cursor that is at `start` and, unless that is past the first record, gives `record`.
CursorPtr OneRecordCursor(std::string record, RecordPosition start);

}  // namespace feedline

#endif  // FEEDLINE_FORMATS_WHOLE_FILE_H_
