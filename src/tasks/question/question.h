#pragma once

#include "protocol/problem.h"
#include "protocol/verifier.h"
#include "session/task.h"

namespace smith::tasks {

inline const Limits kGoalLimits{.steps = 50, .input_tokens = 1'000'000, .output_tokens = 50'000, .seconds = 1'800};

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
