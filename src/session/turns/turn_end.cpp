#include "session/turns/turn_end.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "report/document/patch_files.h"

namespace smith::session {
namespace {

std::map<std::string, std::string> changes_by_file(std::string_view patch) {
  std::map<std::string, std::string> changes;
  while (!patch.empty()) {
    const report::FileDiff file = report::take_file(patch);
    changes[report::path_in(file.header)].append(file.header).append(file.hunks);
  }
  return changes;
}

const agent::Step* last_step_of_turn(const agent::SessionState& state) {
  const bool has_one = !state.steps.empty() && state.steps.back().finished &&
                       state.steps.back().number() >= state.current_turn.first_step;
  return has_one ? &state.steps.back() : nullptr;
}

}  // namespace

std::vector<std::string> files_that_differ(std::string_view before, std::string_view after) {
  std::vector<std::pair<std::string, std::string>> different;
  std::ranges::set_symmetric_difference(changes_by_file(before), changes_by_file(after), std::back_inserter(different));
  std::set<std::string> paths;
  for (const auto& [path, change] : different) paths.insert(path);
  return {paths.begin(), paths.end()};
}

const Verdict* closing_verdict(const agent::SessionState& state) {
  const agent::Step* step = last_step_of_turn(state);
  if (step == nullptr) return nullptr;
  const std::optional<Verdict>& verdict = step->finished->verdict;
  return verdict && verdict->ends_task() ? &*verdict : nullptr;
}

event::TurnEnd describe_turn(const agent::SessionState& state, const event::RunFinished& finished,
                             std::vector<std::string> files) {
  event::TurnEnd end{.files = std::move(files)};
  const Verdict* verdict = closing_verdict(state);
  if (verdict != nullptr) {
    const agent::Step& step = state.steps.back();
    end.is_summary_streamed = step.runs.empty();
    end.summary = step.runs.empty() ? step.words : step.result().execution.answer.value_or(Answer{}).text;
  }
  if (verdict == nullptr || !verdict->is_reply) end.verdict = verdict_line(finished.outcome, finished.details);
  if (verdict == nullptr && !end.files.empty()) end.verdict += " (the changes so far are not verified)";
  for (const Json& note : member(finished.details, "notes"))
    if (note.is_string() && !end.verdict.empty()) end.verdict += ". " + note.get<std::string>();
  return end;
}

std::string verdict_line(const Outcome& outcome, const Json& details) {
  const std::string error = outcome.error.value_or("");
  if (outcome.verified) {
    const std::string own = string_member(details, "verdict");
    return own.empty() ? "Solved and verified" : own;
  }
  if (outcome.solved()) {
    const std::string usual = string_member(member(details, "repository"), "suggested_check");
    return "Not verified, since there is no check. To set one: /check " + (usual.empty() ? "COMMAND" : usual);
  }
  if (outcome.stop_reason == StopReason::needs_review) return "Needs review";
  if (outcome.stop_reason == StopReason::interrupted) return "Interrupted";
  if (outcome.stop_reason == StopReason::gave_up) return "Not solved: " + error;
  return (is_failure(outcome.stop_reason) ? "Failed: " : "Stopped: ") + error;
}

CheckState check_state_of(const Verdict& verdict) {
  if (verdict.verified) return CheckState::passed;
  if (!verdict.review.empty()) return CheckState::needs_review;
  // A patch that was refused before the check ran is not the verdict's answer.
  return verdict.accepted || verdict.answer.empty() ? CheckState::not_run : CheckState::failed;
}

Verdict verdict_that_ends_with(const Outcome& outcome) {
  return {.answer = outcome.solution,
          .feedback = outcome.error.value_or(""),
          .review = outcome.review,
          .stop_reason = outcome.stop_reason};
}

Outcome unchecked_outcome(std::string patch, const std::string& reason) {
  return {StopReason::needs_review,
          false,
          std::move(patch),
          "it needs review: " + reason,
          {{ReviewReason::Kind::not_checked, reason}}};
}

}  // namespace smith::session
