#pragma once

#include <optional>
#include <string>

#include "base/deadline.h"

namespace smith::rpc {

/// Splits a stream into lines, in bounded memory.
class LineReader {
 public:
  explicit LineReader(size_t max_line_bytes) : max_line_bytes_(max_line_bytes) {}

  /// Waits for more of the stream, and returns the number of bytes. At the end that is 0, and the last line is
  /// complete.
  Result<size_t> fill(int fd, const Deadline& deadline);

  /// The next complete line that is not blank. A line over the limit is reported as one error as soon as it is too
  /// long, and the rest of it is skipped.
  std::optional<Result<std::string>> next();

 private:
  size_t max_line_bytes_;
  std::string buffer_;
  size_t start_ = 0;     ///< Where the next line starts.
  size_t searched_ = 0;  ///< No line ends between `start_` and here.
  bool skipping_ = false;
};

}  // namespace smith::rpc
