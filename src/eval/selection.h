#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace smith::eval {

/// The tasks whose position in a list, modulo `count`, is `index`.
struct Shard {
  int64_t index = 0;
  int64_t count = 1;

  /// Reads I/N.
  static Result<Shard> parse(std::string_view text);
};

/// Which of a data set's tasks are wanted.
struct Selection {
  std::vector<std::string> ids;  ///< Empty for all of the data's.
  std::optional<int64_t> limit;  ///< Only the first so many of those.
  std::optional<Shard> shard;

  /// Those of `all` that the ids and the limit leave, in its order: the tasks of every shard together. An id that
  /// `all` lacks is an input error.
  [[nodiscard]] Result<std::vector<std::string>> among(const std::vector<std::string>& all) const;
  [[nodiscard]] bool is_in_shard(size_t place) const {
    return !shard || static_cast<int64_t>(place) % shard->count == shard->index;
  }
};

}  // namespace smith::eval
