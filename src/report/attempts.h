#pragma once

#include <string>
#include <vector>

#include "agent/state/session_state.h"
#include "base/files.h"
#include "report/document/document.h"

/// What reports say of a run with several attempts.
namespace smith::report {

/// In a run's folder. It holds a run's folder for each attempt, named by its number, and one for each tie-break.
inline constexpr const char* kAttemptsFolder = "attempts";
inline constexpr std::string_view kTieBreakPrefix = "tie-break-";

/// An attempt or a tie-break, as its own journal has it.
struct SavedAttempt {
  int64_t number = 0;  ///< 0 for a tie-break.
  std::string folder;  ///< Relative to the run's.
  agent::SessionState state;

  [[nodiscard]] event::AttemptRecord record() const;
};

/// All `count` attempts of the run in `folder`, and then its tie-breaks. One that has not begun has an empty state.
Result<std::vector<SavedAttempt>> read_attempts(const fs::path& folder, int64_t count);

/// The event that lists them all, with none chosen.
event::AttemptChosen list_attempts(const std::vector<SavedAttempt>& attempts);

/// `run` with what its attempts have spent so far, in place of any earlier choice.
agent::SessionState with_attempts(agent::SessionState run, const std::vector<SavedAttempt>& attempts);

/// "solved", "out of steps", "not begun".
std::string ending_in_words(const event::AttemptRecord& attempt);

/// Adds the members "attempts" and "choice" to a report, and puts the steps of the other attempts before its own.
void add_attempts(Json& report, const event::AttemptChosen& choice, size_t step_text_bytes);
/// Takes those steps out again, and gives the choice. It gives nothing for the report of a single attempt.
Result<std::optional<event::AttemptChosen>> take_attempts(Json& report);

/// Why one was chosen, and a table of them all.
std::vector<Block> attempt_blocks(const event::AttemptChosen& choice);

}  // namespace smith::report
