#pragma once

#include <string>

#include "base/deadline.h"
#include "base/files.h"

/// Parquet is read by a program of the user's: pyarrow or DuckDB in the `python3` on PATH, or `duckdb` itself.
namespace smith {

/// Judging by its first bytes. A pipe is not, and is left unread.
bool is_parquet(const fs::path& path);

bool can_read_parquet(const Deadline& deadline);

/// The rows as JSON Lines. A damaged file, more than `max_bytes`, and the lack of a reader are input errors.
Result<std::string> parquet_as_json_lines(const fs::path& path, size_t max_bytes, const Deadline& deadline);

}  // namespace smith
