#pragma once

#include <mutex>
#include <set>

#include "report/attempts.h"
#include "session/attempts/attempts.h"
#include "session/attempts/shares.h"

namespace smith::session {

/// Runs the sessions of a run's attempts and tie-breaks, within its budget.
class AttemptRunner {
 public:
  /// All that it is given must outlive it. `saved` are the attempts so far, and `folder` is the run's. An attempt
  /// that begins gets `first_settings`.
  AttemptRunner(const sandbox::Setup& setup, const SessionOptions& options, const AttemptOptions& attempts,
                Json first_settings, fs::path folder, std::vector<report::SavedAttempt>& saved)
      : setup_(setup),
        options_(options),
        attempts_(attempts),
        first_settings_(std::move(first_settings)),
        folder_(std::move(folder)),
        saved_(saved) {}

  /// Runs the attempts in rounds. The first gives each an equal share. Each later one divides what is left among those
  /// that ran out. With `retries_all`, those that ended unsolved for another reason go on too.
  ///
  /// An input error stops all attempts. Any other is given once the rest have ended.
  Result<> run_rounds(const TaskInfo& task, const std::shared_ptr<PreparedTask>& prepared, bool retries_all,
                      const Deadline& deadline);

  /// Runs `question` with what is left of the budget, unless it has been answered. Its folder is named by its id.
  Result<Outcome> run_tie_break(const Task& question, const Deadline& deadline);

 private:
  struct Share {
    report::SavedAttempt* attempt;
    Limits limits;
  };

  [[nodiscard]] bool wants_more(const report::SavedAttempt& attempt, bool is_first_round, bool retries_all) const;
  [[nodiscard]] std::vector<Share> plan_round(const PreparedTask& prepared, bool is_first_round, bool retries_all);
  void run_round(const Task& task, const std::vector<Share>& shares, const Deadline& deadline);
  Result<> run_session(const Task& task, report::SavedAttempt& attempt, const Limits& limits, const Deadline& deadline);

  const sandbox::Setup& setup_;
  const SessionOptions& options_;
  const AttemptOptions& attempts_;
  Json first_settings_;
  fs::path folder_;
  std::vector<report::SavedAttempt>& saved_;
  Cancellation stop_;

  std::mutex mutex_;           ///< For the next two, and for `Destination::on_line`.
  std::set<int64_t> stalled_;  ///< The attempts that another round would not help.
  std::optional<Error> error_;
};

}  // namespace smith::session
