#include "agent/tactics/runaway.h"

#include <algorithm>

#include "agent/tactics/tuning.h"

namespace smith::agent {

RunawayWatch::RunawayWatch(int64_t output_cap)
    : span_(std::max(tuning::kRunawayBytes, static_cast<size_t>(output_cap / 4))) {}

void RunawayWatch::append(std::string_view text) {
  constexpr size_t kCheckEvery = 32;
  size_t next_check = (shape_.size() / kCheckEvery + 1) * kCheckEvery;
  for (const char c : text) {
    const bool digit = c >= '0' && c <= '9';
    if (!digit || !shape_.ends_with('0')) shape_ += digit ? '0' : c;
    if (shape_.size() < next_check) continue;
    ran_away_ = ran_away_ || ends_in_a_loop();
    next_check += kCheckEvery;
  }
}

bool RunawayWatch::ends_in_a_loop() const {
  for (size_t period = 1; period <= tuning::kRunawayLongestPeriod; ++period) {
    const size_t span = std::max(span_, period * tuning::kRunawayRepeats);
    if (span > shape_.size()) break;
    const std::string_view tail = std::string_view(shape_).substr(shape_.size() - span);
    if (tail.substr(period) == tail.substr(0, span - period)) return true;
  }
  return false;
}

}  // namespace smith::agent
