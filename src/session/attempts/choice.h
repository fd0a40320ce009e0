#pragma once

#include <functional>
#include <map>

#include "report/attempts.h"
#include "session/task.h"

namespace smith::session {

struct Choice {
  int64_t attempt = 0;  ///< 0 if none has begun.
  std::string reason;
  std::map<int64_t, std::string> notes;  ///< By attempt.
};

/// Runs the task of breaking a tie, and gives how it ended.
using TieBreaker = std::function<Result<Outcome>(const Task&)>;

/// Chooses among the attempts of the run in `folder`: those that are solved, or else those that need review, or else
/// the one that got furthest. With no `prepared`, nothing is run and the model is not asked.
Choice choose_attempt(const fs::path& folder, const std::vector<report::SavedAttempt>& attempts, PreparedTask* prepared,
                      const TieBreaker& break_tie, const Deadline& deadline);

}  // namespace smith::session
