#include "agent/tactics/runaway.h"

#include <algorithm>
#include <vector>

#include "agent/formats/python_text.h"
#include "agent/tactics/tuning.h"

namespace smith::agent {

RunawayWatch::RunawayWatch(int64_t output_cap)
    : span_(std::max(tuning::kRunawayBytes, static_cast<size_t>(output_cap / 4))), next_check_(span_) {}

void RunawayWatch::append(std::string_view text) {
  constexpr size_t kCheckEvery = 32;
  for (const char c : text) {
    text_ += c;
    if (ran_away_ || text_.size() < next_check_) continue;
    const bool repeats = ends_in_a_loop();
    ran_away_ = repeats && !ends_in_data();
    // Looking for data costs a pass over the whole reply.
    next_check_ += repeats ? std::max(span_, text_.size() / 4) : kCheckEvery;
  }
}

bool RunawayWatch::ends_in_a_loop() const {
  for (size_t period = 1; period <= tuning::kRunawayLongestPeriod; ++period) {
    const size_t span = std::max(span_, period * tuning::kRunawayRepeats);
    if (span > text_.size()) break;
    const std::string_view tail = std::string_view(text_).substr(text_.size() - span);
    if (tail.substr(period) == tail.substr(0, span - period)) return true;
  }
  return false;
}

bool RunawayWatch::ends_in_data() const {
  // The prose before the first block may have brackets and quotes that never close.
  const size_t fence = text_.find("```");
  const std::vector<Statement> statements =
      statements_of(std::string_view(text_).substr(fence == std::string::npos ? 0 : fence));
  if (statements.empty()) return false;
  const Statement& last = statements.back();
  // A sentence with an apostrophe looks like a string that is still open, but it assigns and calls nothing.
  return !last.complete && last.text.size() >= span_ / 2 && last.shape.find_first_of("=([{") != std::string::npos;
}

}  // namespace smith::agent
