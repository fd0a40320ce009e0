#pragma once

#include <optional>
#include <string>

#include "contract/interpreter.h"

namespace smith {

/// The judgement of a candidate answer.
struct Verdict {
  bool accepted = false;  ///< It ends the task.
  bool verified = false;  ///< A check ran on this exact text and passed.
  std::string answer;     ///< The exact text that would be submitted.
  std::string feedback;   ///< For the model, if it is not accepted.
  int checks_passed = 0;  ///< A measure of progress between the candidates of one task.

  static constexpr auto fields() {
    return std::tuple{schema::required("accepted", &Verdict::accepted),
                      schema::required("verified", &Verdict::verified), schema::required("answer", &Verdict::answer),
                      schema::required("feedback", &Verdict::feedback),
                      schema::required("checks_passed", &Verdict::checks_passed)};
  }
};

/// Decides when a task is solved, out of the model's reach. One thread uses it.
class Verifier {
 public:
  virtual ~Verifier() = default;

  /// Sees every step, after it ran. Gives nothing if the step put forward no answer. An error means that the sandbox
  /// failed or that `deadline` came.
  virtual Result<std::optional<Verdict>> review(const std::string& code, const Execution& execution,
                                                const Deadline& deadline) = 0;
  /// Forgets the steps so far, as a fresh attempt begins.
  virtual void reset() = 0;
};

}  // namespace smith
