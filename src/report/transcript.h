#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "protocol/event.h"
#include "report/totals.h"

namespace smith::report {

struct ToolUse {
  event::ToolCalled call;
  std::optional<event::ToolReturned> result;
};

/// Something that happened to the conversation as a whole.
struct Interlude {
  std::variant<event::FreshAttempt, event::HistoryShrunk, event::RunResumed> what;
  std::string time;
};

struct Step {
  std::vector<Interlude> interludes;  ///< Before it, or while it was unfinished.
  std::string time;
  int64_t attempt = 1;
  event::RequestSent request;  ///< The latest.
  Totals totals;
  std::vector<event::RequestFailed> failures;
  std::optional<event::ReplyReceived> reply;
  // Where a resumed run ran the code again, the rest is of the last time.
  std::optional<event::CodeStarted> code;
  std::vector<ToolUse> tools;
  int64_t tool_calls = 0;  ///< With those that `tools` leaves out.
  std::optional<event::CodeFinished> ran;
  std::optional<event::CodeCut> cut;
  std::optional<event::StepFinished> finished;

  /// The observation, or where it never came to one, what the code printed.
  [[nodiscard]] std::string output() const;
  [[nodiscard]] double code_seconds() const { return ran ? ran->seconds : cut ? cut->seconds : 0; }
};

/// A run's events, sorted into steps. Every form of its report is made from this.
struct Transcript {
  /// Otherwise only the first calls of a step are kept, shortened: a loop of them can make a gigabyte.
  bool keeps_all_tool_calls = false;

  event::RunStarted started;  ///< With the latest limits.
  event::ProblemPosed posed;
  std::string time;
  Totals totals;
  std::vector<Step> steps;
  std::vector<Interlude> interludes;  ///< After the last step.
  std::vector<std::string> warnings;  ///< Each once.
  std::string patch_file;             ///< The latest.
  int64_t attempts = 1;
  int64_t resumptions = 0;
  std::optional<event::RunFinished> finished;

  /// `when` is the event's timestamp in the journal.
  void add(const Event& event, const std::string& when);

  /// `finished`, or an interruption.
  [[nodiscard]] const event::RunFinished& ending() const;
};

}  // namespace smith::report
