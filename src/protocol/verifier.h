#pragma once

#include <optional>
#include <string>

#include "protocol/outcome.h"
#include "sandbox/interpreter.h"

namespace smith {

/// The judgement of a candidate answer.
struct Verdict {
  bool accepted = false;  ///< It ends the task.
  bool verified = false;  ///< A check ran on this exact text and passed.
  std::string answer;     ///< The exact text that would be submitted.
  std::string feedback;   ///< For the model, if it is not accepted.
  int checks_passed = 0;  ///< A measure of progress between the candidates of one task.
  /// Why only a person can accept this answer. If the budget ends with no further change, the task needs review.
  std::vector<ReviewReason> review;
  /// Set if the task ends here although the answer is not accepted. The feedback then says why, for the user.
  std::optional<StopReason> stop_reason;
  bool is_reply = false;  ///< In a conversation: the answer is only words for the user, and no change was judged.

  [[nodiscard]] bool ends_task() const { return accepted || stop_reason; }

  static constexpr auto fields() {
    return std::tuple{schema::required("accepted", &Verdict::accepted),
                      schema::required("verified", &Verdict::verified),
                      schema::required("answer", &Verdict::answer),
                      schema::required("feedback", &Verdict::feedback),
                      schema::required("checks_passed", &Verdict::checks_passed),
                      schema::optional("review", &Verdict::review),
                      schema::optional("stop_reason", &Verdict::stop_reason),
                      schema::optional("is_reply", &Verdict::is_reply)};
  }
};

/// Decides when a task is solved, out of the model's reach. One thread uses it.
class Verifier {
 public:
  virtual ~Verifier() = default;

  /// Sees every step, after it ran. Gives nothing if the step put forward no answer. An error means that the sandbox
  /// failed or that `deadline` came. With native actions it sees each call, and also a reply that has no call: `code`
  /// is then empty, and the answer is the reply's text.
  virtual Result<std::optional<Verdict>> review(const std::string& code, const Execution& execution,
                                                const Deadline& deadline) = 0;
  /// In place of `review`, for a step of a resumed run that already has its `verdict`. By default it reviews the step
  /// again, for what it remembers from that.
  virtual Result<> recall(const std::string& code, const Execution& execution,
                          const std::optional<Verdict>& /*verdict*/, const Deadline& deadline) {
    SMITH_TRY(review(code, execution, deadline));
    return {};
  }
  /// Forgets the steps so far, as a fresh start begins.
  virtual void reset() = 0;
};

}  // namespace smith
