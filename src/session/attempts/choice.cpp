#include "session/attempts/choice.h"

#include <algorithm>

#include "base/text.h"
#include "session/attempts/tie_break.h"
#include "session/stored_run.h"

namespace smith::session {
namespace {

constexpr size_t kMaxTiedAnswers = 8;

std::vector<Candidate> candidates_that_ended(StopReason reason, const fs::path& folder,
                                             const std::vector<report::SavedAttempt>& attempts) {
  std::vector<Candidate> candidates;
  for (const auto& [number, own_folder, state] : attempts) {
    if (number == 0 || state.ending().outcome.stop_reason != reason) continue;
    Candidate candidate{number, state.ending().outcome, false, state.ending().details};
    // The journal holds only text, and a patch may be any bytes.
    std::string patch = read_saved_patch(folder / own_folder, state.patch_file).value_or("");
    candidate.is_patch = !patch.empty() && is_patch(candidate.outcome.solution);
    if (candidate.is_patch) candidate.outcome.solution = std::move(patch);
    candidates.push_back(std::move(candidate));
  }
  return candidates;
}

Choice furthest_attempt(const std::vector<report::SavedAttempt>& attempts) {
  const auto progress = [](const report::SavedAttempt& attempt) {
    const agent::SessionState& state = attempt.state;
    return std::tuple(attempt.number != 0 && !state.time.empty(), state.best ? state.best->checks_passed : -1,
                      !state.patch_file.empty(), state.next_step > 1);
  };
  const auto furthest = std::ranges::max_element(attempts, {}, progress);
  if (!std::get<0>(progress(*furthest))) return {};
  return {furthest->number, "none is solved, and no other got further"};
}

/// Gives the position of the winner among `candidates`, and adds to the ranking's reason.
size_t settle_tie(std::span<const Candidate> candidates, Ranking& ranking, const std::string& statement,
                  const TieBreaker& break_tie) {
  std::vector<size_t>& tied = ranking.best;
  tied.resize(std::min(tied.size(), kMaxTiedAnswers));
  std::vector<std::string> answers;
  std::vector<std::string> numbers;
  for (const size_t at : tied) {
    answers.push_back(candidates[at].outcome.solution);
    numbers.push_back(std::to_string(candidates[at].attempt));
  }
  ranking.reason += fmt::format("; attempts {} tied, and ", join(numbers, ", "));
  const Result<Outcome> asked = break_tie ? break_tie(new_tie_break_task(statement, answers)) : Outcome{};
  for (size_t place = 1; asked && asked->solved() && place <= tied.size(); ++place) {
    if (asked->solution != std::to_string(place)) continue;
    ranking.reason += "the model chose this one";
    return tied[place - 1];
  }
  ranking.reason += "this is the first";
  if (break_tie)
    ranking.reason +=
        fmt::format(" (the model did not choose: {})", asked ? asked->error.value_or("") : asked.error().message);
  return tied.front();
}

}  // namespace

Choice choose_attempt(const fs::path& folder, const std::vector<report::SavedAttempt>& attempts, PreparedTask* prepared,
                      const TieBreaker& break_tie, const Deadline& deadline) {
  std::vector<Candidate> candidates = candidates_that_ended(StopReason::solved, folder, attempts);
  const bool is_solved = !candidates.empty();
  if (!is_solved) candidates = candidates_that_ended(StopReason::needs_review, folder, attempts);
  if (candidates.empty()) return furthest_attempt(attempts);
  if (candidates.size() == 1) {
    return {candidates.front().attempt,
            is_solved ? "it is the only one that is solved" : "none is solved, and only this one needs review"};
  }

  const Result<Ranking> ranked = prepared != nullptr ? prepared->rank(candidates, deadline) : rank_by_votes(candidates);
  Ranking ranking = ranked ? *ranked : rank_by_votes(candidates);
  if (!ranked) ranking.reason += fmt::format(" (only their texts were compared: {})", ranked.error().message);
  size_t winner = ranking.best.front();
  if (ranking.best.size() > 1) {
    // A copy, because a tie-break joins `attempts`.
    const std::string statement = attempts[static_cast<size_t>(candidates.front().attempt - 1)].state.posed.statement;
    const bool asks_model = prepared != nullptr && prepared->model_breaks_ties();
    winner = settle_tie(candidates, ranking, statement, asks_model ? break_tie : TieBreaker());
  }
  Choice choice{candidates[winner].attempt, (is_solved ? "" : "none is solved; ") + ranking.reason};
  for (size_t at = 0; at < ranking.notes.size(); ++at) choice.notes[candidates[at].attempt] = ranking.notes[at];
  return choice;
}

}  // namespace smith::session
