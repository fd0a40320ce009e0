#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "agent/formats/reply.h"
#include "base/text.h"
#include "protocol/verifier.h"

namespace smith::agent {

/// The two texts, one below the other. A blank one is left out.
inline std::string stacked(std::string_view upper, std::string_view lower) {
  upper = trim_end(upper);
  lower = trim_end(lower);
  return fmt::format("{}{}{}", upper, upper.empty() || lower.empty() ? "" : "\n", lower);
}

/// What came of an action.
struct StepResult {
  Execution execution{.end = StepEnd::refused};
  std::optional<Verdict> verdict;

  [[nodiscard]] bool ends_task() const { return execution.gave_up || (verdict && verdict->ends_task()); }
  /// The code's output and the verdict's feedback, for the model.
  [[nodiscard]] std::string describe(const Action& action) const { return describe(!action.code.empty()); }
  [[nodiscard]] std::string describe(bool had_code) const {
    const std::string text = stacked(execution.output, verdict ? verdict->feedback : "");
    return text.empty() && !ends_task() && had_code ? "(no output)" : text;
  }
};

}  // namespace smith::agent
