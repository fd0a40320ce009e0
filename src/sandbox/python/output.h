#pragma once

#include <functional>
#include <string>

#include "base/clip.h"

namespace smith::sandbox {

/// The most that follows a live output that has passed its size.
inline constexpr size_t kOverflowBytes = 2000;

/// Gathers one step's output in bounded memory, as printable text.
class StepOutput {
 public:
  /// With `live`, the first `max_bytes` go there as they come, and the end of any more when the step is over.
  StepOutput(size_t max_bytes, std::function<void(std::string_view)> live);

  void append(std::string_view bytes);

  /// What did not go to `live`, then `report` on a line of its own. A long output does not crowd the report out.
  std::string finish(std::string_view report);

 private:
  size_t max_bytes_;
  std::function<void(std::string_view)> live_;
  Clip kept_;
  size_t shown_ = 0;
  std::string partial_;  // The first bytes of a character.
};

}  // namespace smith::sandbox
