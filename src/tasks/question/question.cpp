#include "tasks/question/question.h"

#include <utility>

#include "base/text.h"
#include "embedded/prompts/question_conversation.txt.h"
#include "embedded/prompts/question_system.txt.h"

namespace smith::tasks {

Result<std::optional<Verdict>> UncheckedAnswer::review(const std::string& code, const Execution& execution,
                                                       const Deadline& /*deadline*/) {
  if (!execution.answer) return std::nullopt;
  if (trim(execution.answer->text).empty()) return Verdict{.feedback = "The answer is empty. Pass it to final_answer."};
  const bool wrote_the_word = code.empty() || contains(code, "'None'") || contains(code, "\"None\"");
  if (execution.answer->text == "None" && !wrote_the_word && !std::exchange(doubted_none_, true)) {
    return Verdict{.feedback =
                       "The answer is None, which is what print() or a function with no return gives. Pass the value "
                       "itself to final_answer, or \"None\" if you mean that."};
  }
  return Verdict{.accepted = true, .answer = execution.answer->text};
}

namespace {

class QuestionEnvironment : public session::TaskEnvironment {
 public:
  explicit QuestionEnvironment(std::string goal) : goal_(std::move(goal)) {}

  Result<Problem> pose(const session::Briefing& briefing, const Deadline& /*deadline*/) override {
    const std::string_view prompt =
        briefing.is_conversation ? embedded::question_conversation : embedded::question_system;
    return Problem{.system_prompt = briefing.fill(prompt), .statement = goal_};
  }

  Verifier& verifier() override { return verifier_; }

 private:
  std::string goal_;
  UncheckedAnswer verifier_;
};

}  // namespace

session::Task new_question_task(const std::string& goal) {
  return session::task_without_preparation(
      {"question", "goal", limits_of_goal(goal), {{"goal", goal}}},
      [goal](const sandbox::Setup& /*setup*/, mcp::McpToolbox& /*tools*/, const Deadline& /*deadline*/)
          -> Result<std::unique_ptr<session::TaskEnvironment>> { return std::make_unique<QuestionEnvironment>(goal); });
}

}  // namespace smith::tasks
