#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace smith {

/// Keeps the head and the tail of a stream of any length, in bounded memory.
class Clip {
 public:
  explicit Clip(size_t max_bytes) : head_limit_(max_bytes / 2), tail_limit_(max_bytes - max_bytes / 2) {}

  void append(std::string_view bytes);

  /// What was kept, as valid UTF-8. A line in the middle says how many bytes were left out.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] uint64_t total_bytes() const { return total_; }

 private:
  size_t head_limit_;
  size_t tail_limit_;
  std::string head_;
  std::string tail_;
  uint64_t total_ = 0;
};

/// The head and the tail of `text`, as a `Clip` of `max_bytes` keeps them.
std::string clip(std::string_view text, size_t max_bytes);

}  // namespace smith
