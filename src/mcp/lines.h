#pragma once

#include <optional>
#include <string>

#include "base/deadline.h"

namespace smith::mcp {

/// Cuts a stream into lines, in bounded memory.
class LineReader {
 public:
  explicit LineReader(size_t max_line_bytes) : max_line_bytes_(max_line_bytes) {}

  /// Waits for more of the stream, and gives the number of bytes: 0 at its end, which also ends its last line.
  Result<size_t> fill(int fd, const Deadline& deadline);

  /// The next line that is whole and not blank. One over the limit is an error, once, as soon as it is known; the rest
  /// of it is skipped.
  std::optional<Result<std::string>> next();

 private:
  size_t max_line_bytes_;
  std::string buffer_;
  size_t start_ = 0;     ///< Of the next line.
  size_t searched_ = 0;  ///< No line ends between `start_` and here.
  bool skipping_ = false;
};

}  // namespace smith::mcp
