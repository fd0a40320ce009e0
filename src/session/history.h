#pragma once

#include <optional>
#include <string>
#include <vector>

#include "journal/reader.h"
#include "protocol/toolbox.h"

namespace smith::session {

struct PastCall {
  event::ToolCalled call;
  std::optional<ToolReply> reply;  ///< Nothing if the run ended first.
};

/// A finished step that had code.
struct PastStep {
  int64_t number = 0;
  int64_t attempt = 1;
  std::string code;
  std::vector<PastCall> calls;
  Execution execution;
  std::optional<Verdict> verdict;
  std::string patch_file;  ///< The changes as of its end. Empty if none had been saved.
};

/// Where a run stands, by its journal.
struct History {
  fs::path folder;
  event::RunStarted started;  ///< With the task, limits, sandbox and settings of the latest process.
  std::optional<event::ProblemPosed> posed;
  std::optional<event::RunFinished> finished;  ///< Nothing if the latest process has not ended it.
  std::vector<PastStep> steps;
  std::vector<PastCall> unfinished_calls;  ///< Those of a step that began and did not finish.
  std::vector<Event> events;               ///< All but the tools'.
  int64_t attempt = 1;
  int64_t last_step = 0;  ///< The last that finished, with code or without.
  Usage usage;
  double seconds = 0;
  std::string patch_file;  ///< The last that was saved, perhaps by an unfinished step.
  int patches = 0;
  /// Whether this user made the run, or has agreed to its settings. Only `read` finds that out.
  bool is_own = false;

  /// `entries` must not be empty.
  static History of(fs::path folder, const std::vector<journal::Entry>& entries);
  /// A folder with no run, or with one that never began, is an input error.
  static Result<History> read(const fs::path& folder);

  /// The text of a `patch_file`.
  [[nodiscard]] Result<std::string> patch(const std::string& file) const;
  /// Whether going on under these terms could only end as it has. Null settings are the run's own.
  [[nodiscard]] bool is_over(const Limits& limits, const Json& settings) const;
  /// An input error if `limits` set a ceiling that cannot be kept, for what has been spent.
  Result<> check_limits(const Limits& limits) const;
};

/// An input error if a link or a special file stands in a run's folder in place of one that we read or write into.
Result<> check_run_files(const fs::path& folder);

}  // namespace smith::session
