#pragma once

#include "protocol/problem.h"
#include "protocol/verifier.h"
#include "session/task.h"

namespace smith::tasks {

inline const Limits kGoalLimits{.steps = 50, .input_tokens = 1'000'000, .output_tokens = 50'000, .seconds = 1'800};

/// A conversation may spend as many tokens as a goal before it asks. Steps and time cost nothing by themselves.
inline const Limits kConversationLimits{.steps = 500,
                                        .input_tokens = kGoalLimits.input_tokens,
                                        .output_tokens = kGoalLimits.output_tokens,
                                        .seconds = 14'400};

/// The default budget of a goal. A conversation has none.
inline const Limits& limits_of_goal(const std::string& goal) {
  return goal.empty() ? kConversationLimits : kGoalLimits;
}

/// For a task with no check: accepts any `final_answer` that is not empty, and never calls it verified.
/// None, which is what a function with no `return` gives, goes back to the model once.
class UncheckedAnswer : public Verifier {
 public:
  Result<std::optional<Verdict>> review(const std::string& code, const Execution& execution,
                                        const Deadline& deadline) override;
  void reset() override {}

 private:
  bool doubted_none_ = false;
};

/// A question that is answered by computing. It has no check.
session::Task new_question_task(const std::string& goal);

}  // namespace smith::tasks
