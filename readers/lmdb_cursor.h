// LMDB databases, read through liblmdb.
#ifndef FEEDLINE_READERS_LMDB_CURSOR_H_
#define FEEDLINE_READERS_LMDB_CURSOR_H_

#include <string>

#include "feedline/formats/record_cursor.h"
#include "feedline/readers/reader_format.h"

namespace feedline {

// Gives copies of the keys and values of the main database, in key order. `path` is the data file
// or a folder that holds data.mdb. Of `options`, only `start` counts.
//
// The database is opened read-only and without its lock file, so read-only media and any number of
// cursors work, but nothing may write to it meanwhile. A cut file or a damaged tree is DATA_LOSS.
// LMDB has no checksums, so damage within keys and values goes unnoticed.
StatusOr<CursorPtr> OpenLmdb(FileSystem& files, const std::string& path,
                             const CursorOptions& options = {});

ReaderFormat LmdbFormat();

}  // namespace feedline

#endif  // FEEDLINE_READERS_LMDB_CURSOR_H_
