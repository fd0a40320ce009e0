#pragma once

#include <limits>
#include <string>
#include <vector>

#include "contract/event.h"
#include "report/totals.h"

namespace smith::report {

inline constexpr int kFormatVersion = 1;

/// A run's report.json, derived from its events alone.
class Report {
 public:
  /// `time` is the event's timestamp in the journal.
  void add(const Event& event, const std::string& time);

  /// Each text of a step keeps its head and tail within `step_text_bytes`, for a disk with no room for the whole.
  [[nodiscard]] Json to_json(size_t step_text_bytes = std::numeric_limits<size_t>::max()) const;

 private:
  struct Step {
    event::RequestSent request;  ///< The latest.
    std::string time;
    int64_t attempt = 1;
    Totals totals;
    std::string reply;
    std::string code;
    std::string output;
  };

  void add_to_step(const Event& event, Step& step);
  static Json step_json(const Step& step, size_t text_bytes);

  event::RunStarted started_;
  event::ProblemPosed posed_;
  event::RunFinished finished_{.outcome = {.stop_reason = StopReason::interrupted}};
  std::string time_;
  int64_t attempt_ = 1;
  Totals totals_;
  std::vector<Step> steps_;
  std::vector<std::string> warnings_;
};

}  // namespace smith::report
