#include "agent/tactics/pacing.h"

#include <algorithm>
#include <utility>

#include "agent/formats/python_text.h"
#include "agent/tactics/tuning.h"
#include "base/text.h"

namespace smith::agent {

int64_t Pacing::output_cap(int64_t output_left, int64_t steps_left, bool cheap) const {
  // A request that is lost, or a stream that we close, may be charged its whole cap. So a part is always held back,
  // unless too little is left to divide.
  const int64_t nearly_all = std::max(output_left - output_left / tuning::kHeldBackPart, tuning::kSmallestCap);
  if (was_cut_ && (reasons_ || !cheap)) return std::min(nearly_all, tuning::kLargestCap);
  const int64_t most = std::min(nearly_all, reasons_ ? tuning::kLargestCap : tuning::kUsualCap);
  // The model may turn out to reason, and the last step needs to save nothing for later ones.
  if (!replied_ || steps_left == 1) return most;
  const int64_t least = reasons_ ? tuning::kSmallestCapWithReasoning : tuning::kSmallestCap;
  const int64_t like_earlier = std::max(least, longest_ * tuning::kCapPerLongestReply);
  if (cheap && !reasons_ && longest_ > 0) return std::min(like_earlier, most);
  return std::min(std::max(like_earlier, output_left / 2), most);
}

int64_t Pacing::cap_after_prefill(int64_t output_left, int64_t steps_left) {
  return std::clamp(output_left / steps_left, tuning::kSmallestCap, tuning::kUsualCap);
}

int64_t Pacing::cap_of_further_sample(int64_t output_left, int64_t steps_left) const {
  const int64_t usual = cap_after_prefill(output_left, steps_left);
  if (shortest_ == 0) return usual;
  return std::clamp(shortest_ * tuning::kSampleCapPerShortestReply, tuning::kSampleCap, usual);
}

bool Pacing::may_be_reasoning(const event::ReplyReceived& reply, bool tests_decide) const {
  if (!reply.reasoning.empty()) return false;
  // Some servers send reasoning apart only once they have seen its end.
  if (shows_reasoning_) return true;
  if (tests_decide) return false;
  // A model that has not reasoned so far may still begin to, and the end of the work cannot be taken back.
  return !gave_whole_reply_ || contains(reply.text, "final_answer") || contains(reply.text, "give_up");
}

void Pacing::note_model(const std::string& name) {
  if (std::exchange(model_, name) != name) shows_reasoning_ = gave_whole_reply_ = false;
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
  shows_reasoning_ = shows_reasoning_ || action.reasoned || !reply.reasoning.empty();
  gave_whole_reply_ = gave_whole_reply_ || (!reply.truncated && !ran_away);
  was_cut_ = reply.truncated && !ran_away && action.code.empty();
  rambled_ = rambled_ || action.trailing_bytes >= tuning::kRambleBytes;
  if (action.code.empty()) return;
  if (!reply.truncated && !ran_away && (shortest_ == 0 || usage.output_tokens < shortest_))
    shortest_ = usage.output_tokens;
  const int64_t used = std::max<int64_t>(0, bytes - static_cast<int64_t>(action.trailing_bytes));
  longest_ = std::max(longest_, usage.output_tokens * used / std::max<int64_t>(bytes, 1));
}

}  // namespace smith::agent
