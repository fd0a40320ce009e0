#pragma once

#include <functional>
#include <string>

#include "base/deadline.h"
#include "schema/json.h"

namespace smith {

inline constexpr size_t kMaxRowsFileBytes = 1 << 30;

/// Calls `take` for each row of a data file: the lines of JSON Lines, the items of a JSON array, one or more indented
/// objects as jq prints them, or the rows of Parquet. Text is read by `read_text_file`. Any error, including one from
/// `take`, names the file and the row's line or position. A file with no rows is an error.
Result<> for_each_row(const fs::path& path, const std::function<Result<>(const Json&)>& take,
                      const Deadline& deadline = {});

}  // namespace smith
