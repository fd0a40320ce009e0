#pragma once

#include <optional>
#include <string>
#include <vector>

#include "eval/selection.h"

namespace smith::cli {

/// --ids, --limit and --shard, as they were typed.
struct SelectionFlags {
  std::vector<std::string> ids;  ///< Each is a list, separated by commas or line breaks.
  std::optional<int64_t> limit;
  std::string shard;

  /// It is an input error if --ids was given and names no task.
  [[nodiscard]] Result<eval::Selection> read() const;
};

}  // namespace smith::cli
