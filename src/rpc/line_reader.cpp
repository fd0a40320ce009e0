#include "rpc/line_reader.h"

#include "base/io.h"
#include "base/text.h"

namespace smith::rpc {

Result<size_t> LineReader::fill(int fd, const Deadline& deadline) {
  buffer_.erase(0, start_);
  searched_ -= std::exchange(start_, 0);
  if (buffer_.empty()) buffer_.shrink_to_fit();
  const size_t count = SMITH_TRY(read_some(fd, buffer_, deadline));
  if (count == 0) buffer_ += '\n';
  return count;
}

std::optional<Result<std::string>> LineReader::next() {
  while (start_ < buffer_.size()) {
    const size_t newline = buffer_.find('\n', searched_);
    const bool is_whole = newline != std::string::npos;
    const std::string_view line = std::string_view(buffer_).substr(start_, is_whole ? newline - start_ : newline);
    const bool too_long = line.size() > max_line_bytes_;
    searched_ = is_whole ? newline + 1 : buffer_.size();
    if (!is_whole && !too_long && !skipping_) break;
    start_ = searched_;
    if (std::exchange(skipping_, !is_whole)) continue;
    if (too_long) return fail(Cause::input, "a message is over the limit of {} bytes", with_commas(max_line_bytes_));
    if (!trim(line).empty()) return std::string(line);
  }
  return {};
}

}  // namespace smith::rpc
