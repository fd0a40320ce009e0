#include "agent/tactics/pacing.h"

#include <algorithm>

#include "agent/formats/python_text.h"
#include "agent/tactics/tuning.h"

namespace smith::agent {

int64_t Pacing::output_cap(int64_t output_left, int64_t steps_left, bool cheap) const {
  if (reasons_ || (was_cut_ && !cheap)) return tuning::kLargestCap;
  if (steps_left == 1) return tuning::kUsualCap;  // This is the last step, so no budget needs to be saved.
  // The model may turn out to reason, so its first reply gets nearly all of the budget. A part is held back because
  // closing an endless stream does not always stop the charge.
  if (!replied_) return std::min(output_left - output_left / tuning::kHeldBackPart, tuning::kUsualCap);
  const int64_t like_earlier = std::max(tuning::kSmallestCap, longest_ * tuning::kCapPerLongestReply);
  if (cheap && longest_ > 0) return std::min(like_earlier, tuning::kUsualCap);
  return std::min(std::max(like_earlier, output_left / 2), tuning::kUsualCap);
}

int64_t Pacing::cap_after_prefill(int64_t output_left, int64_t steps_left) {
  return std::clamp(output_left / steps_left, tuning::kSmallestCap, tuning::kUsualCap);
}

void Pacing::note(const event::ReplyReceived& reply, const Action& action) {
  const Usage& usage = reply.usage;
  const bool ran_away = reply.closed;
  const auto bytes = static_cast<int64_t>(reply.text.size());
  const bool hidden_reasoning = !usage.estimated && usage.output_tokens > bytes + 16;
  // The stop sequence may have matched the fence of a quotation, or a fence inside a string.
  if (stops_at_fence() && !reply.truncated && !ran_away) {
    const std::vector<Statement> statements = statements_of(action.code);
    stop_did_harm_ = statements.empty() || !statements.back().complete;
  }
  replied_ = true;
  reasons_ = reasons_ || action.reasoned || !reply.reasoning.empty() || hidden_reasoning;
  if (!reply.truncated && !ran_away) answers_at_once_ = !action.reasoned;
  was_cut_ = reply.truncated && !ran_away && action.code.empty();
  rambled_ = rambled_ || action.trailing_bytes >= tuning::kRambleBytes;
  if (action.code.empty()) return;
  const int64_t used = std::max<int64_t>(0, bytes - static_cast<int64_t>(action.trailing_bytes));
  longest_ = std::max(longest_, usage.output_tokens * used / std::max<int64_t>(bytes, 1));
}

}  // namespace smith::agent
