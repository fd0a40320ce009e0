#include "tasks/goal.h"

#include "base/text.h"
#include "embedded/prompts/question_system.txt.h"

namespace smith::tasks {

Problem question_problem(const std::string& goal, const std::string& manual) {
  const std::string system = fmt::format(embedded::question_system, fmt::arg("manual", manual));
  return {.system_prompt = std::string(trim(system)), .statement = goal};
}

Result<std::optional<Verdict>> UncheckedAnswer::review(const std::string& /*code*/, const Execution& execution,
                                                       const Deadline& /*deadline*/) {
  if (!execution.answer) return std::nullopt;
  if (trim(execution.answer->text).empty()) return Verdict{.feedback = "The answer is empty. Pass it to final_answer."};
  return Verdict{.accepted = true, .answer = execution.answer->text};
}

}  // namespace smith::tasks
