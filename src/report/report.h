#pragma once

#include <limits>
#include <string>

#include "report/transcript.h"

namespace smith::report {

inline constexpr int kFormatVersion = 1;

/// A run's report.json and report.html, derived from its events alone.
class Report {
 public:
  /// `time` is the event's timestamp in the journal.
  void add(const Event& event, const std::string& time) { transcript_.add(event, time); }

  /// Each text of a step keeps its head and tail within `step_text_bytes`, for a disk with no room for the whole.
  [[nodiscard]] Json to_json(size_t step_text_bytes = std::numeric_limits<size_t>::max()) const;

  /// See "report/run_page.h".
  [[nodiscard]] std::string to_html() const;

 private:
  Transcript transcript_;
};

/// The report.json of a transcript.
Json report_json(const Transcript& run, size_t step_text_bytes = std::numeric_limits<size_t>::max());

}  // namespace smith::report
