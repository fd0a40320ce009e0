#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace smith::agent {

/// Detects a streaming reply that keeps repeating itself. Lines that differ only in their numbers count as equal.
class RunawayWatch {
 public:
  explicit RunawayWatch(int64_t output_cap);

  void append(std::string_view text);
  [[nodiscard]] bool ran_away() const { return ran_away_; }

 private:
  [[nodiscard]] bool ends_in_a_loop() const;

  size_t span_;
  std::string shape_;  ///< The text so far, with each number replaced by a single 0.
  bool ran_away_ = false;
};

}  // namespace smith::agent
