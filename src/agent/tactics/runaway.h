#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace smith::agent {

/// Detects a streaming reply that keeps repeating the very same statements or sentences. Lines that differ, if only in
/// a number, and data inside brackets or a string, may be a table that will end. Only the output cap ends those.
class RunawayWatch {
 public:
  explicit RunawayWatch(int64_t output_cap);

  void append(std::string_view text);
  [[nodiscard]] bool ran_away() const { return ran_away_; }

 private:
  [[nodiscard]] bool ends_in_a_loop() const;
  [[nodiscard]] bool ends_in_data() const;

  size_t span_;
  std::string text_;
  size_t next_check_;
  bool ran_away_ = false;
};

}  // namespace smith::agent
