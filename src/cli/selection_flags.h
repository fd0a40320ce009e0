#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "eval/selection.h"

namespace smith::cli {

/// The ids of a list such as "A, B".
std::vector<std::string> listed_ids(std::string_view list);

/// --ids, --limit and --shard, as they were typed.
struct SelectionFlags {
  std::vector<std::string> ids;  ///< Each is a list.
  std::optional<int64_t> limit;
  std::string shard;

  [[nodiscard]] bool any_given() const { return !ids.empty() || limit || !shard.empty(); }
  /// It is an input error if --ids was given and names no task.
  [[nodiscard]] Result<eval::Selection> read() const;
};

}  // namespace smith::cli
