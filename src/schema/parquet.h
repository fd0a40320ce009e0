#pragma once

#include <string>

#include "base/deadline.h"
#include "base/files.h"
#include "base/progress.h"

/// Parquet is read by arro3, the Python binding of Apache Arrow's Rust reader, in a process of its own.
/// Debian 12 has no Parquet library, so a pinned version is installed in the cache when it is first needed.
namespace smith {

/// Whether the file starts as a Parquet file does. A pipe never counts, and is left unread.
bool is_parquet(const fs::path& path);

/// Installs the reader, unless the cache already has it.
Result<> install_parquet_reader(const Progress& progress, const Deadline& deadline);

/// The rows as JSON Lines. A damaged file, or rows of more than `max_bytes`, is an input error.
/// If the reader is missing, this installs it without a notice.
Result<std::string> parquet_as_json_lines(const fs::path& path, size_t max_bytes, const Deadline& deadline);

}  // namespace smith
