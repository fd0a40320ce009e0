#include "session/attempts/tie_break.h"

#include <charconv>

#include "base/clip.h"
#include "base/text.h"
#include "embedded/prompts/tie_break.txt.h"
#include "fetch/digest.h"
#include "report/attempts.h"

namespace smith::session {
namespace {

constexpr size_t kTieStatementBytes = 8'000;
constexpr size_t kTieAnswersBytes = 32'000;  ///< For all of them together.

class TieBreakEnvironment : public TaskEnvironment, Verifier {
 public:
  TieBreakEnvironment(std::string question, size_t answers) : question_(std::move(question)), answers_(answers) {}

  Result<Problem> pose(const Briefing& briefing, const Deadline& /*deadline*/) override {
    return Problem{briefing.fill(embedded::tie_break), question_};
  }
  Verifier& verifier() override { return *this; }

 private:
  /// A reply in words counts only if it ends with the number, since it may well name the others too.
  Result<std::optional<Verdict>> review(const std::string& /*code*/, const Execution& execution,
                                        const Deadline& /*deadline*/) override {
    if (!execution.answer) return std::nullopt;
    std::string_view text = execution.answer->text;
    text = text.substr(0, text.find_last_not_of(" \n.*`)") + 1);
    text.remove_prefix(text.find_last_not_of("0123456789") + 1);
    size_t place = 0;
    std::from_chars(text.data(), text.data() + text.size(), place);
    if (place >= 1 && place <= answers_) return Verdict{.accepted = true, .answer = std::to_string(place)};
    return Verdict{.feedback = fmt::format("Pass final_answer a number from 1 to {}.", answers_)};
  }
  void reset() override {}

  std::string question_;
  size_t answers_;
};

}  // namespace

Task new_tie_break_task(const std::string& statement, std::span<const std::string> answers) {
  std::string question = fmt::format("<task>\n{}\n</task>\n", clip(statement, kTieStatementBytes));
  for (size_t at = 0; at < answers.size(); ++at) {
    question += fmt::format("\n<answer number=\"{}\">\n{}\n</answer>\n", at + 1,
                            trim_end(clip(valid_utf8(answers[at]), kTieAnswersBytes / answers.size())));
  }
  const std::string id = fmt::format("{}{}", report::kTieBreakPrefix, fetch::sha256_of_text(question).substr(0, 8));
  return task_without_preparation(
      {id, "goal", {}, {{"goal", question}}},
      [question, count = answers.size()](const sandbox::Setup& /*setup*/, mcp::McpToolbox& /*tools*/,
                                         const Deadline& /*deadline*/) -> Result<std::unique_ptr<TaskEnvironment>> {
        return std::make_unique<TieBreakEnvironment>(question, count);
      });
}

}  // namespace smith::session
