#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "sandbox/image.h"
#include "schema/fields.h"

namespace smith {

enum class StepEnd {
  completed,  ///< It ran to its end, or to `final_answer`.
  raised,     ///< An exception ended it. What it did before that stands.
  refused,    ///< None of it ran: a syntax error, or the static check.
  undone,     ///< It was killed, and the variables are as before it.
  lost,       ///< It was killed, and the interpreter has started again with no variables.
};
constexpr auto names_of(StepEnd /*end*/) { return schema::names("completed", "raised", "refused", "undone", "lost"); }

/// The argument of `final_answer`.
struct Answer {
  std::string text;      ///< A string as it is, a function's own source, or any other value as `print` shows it.
  std::string function;  ///< The function's name, if it was one.

  static constexpr auto fields() {
    return std::tuple{schema::required("text", &Answer::text), schema::optional("function", &Answer::function)};
  }
};

/// What a step did.
struct Execution {
  StepEnd end = StepEnd::completed;
  /// The output, then the last expression's value, the traceback or what was undone. It is bounded,
  /// valid UTF-8, and may be empty.
  std::string output;
  std::optional<Answer> answer;
  std::optional<std::string> gave_up;  ///< The argument of `give_up`. A step has this or an answer, never both.
  std::vector<Image> images;           ///< Its plots, and the pictures that its tool calls gave, in order.
};

/// Runs untrusted code, and keeps its variables between steps. One thread uses it.
class Interpreter {
 public:
  virtual ~Interpreter() = default;

  /// Whatever the code does is an `Execution`. An error means that the sandbox failed or that `deadline` came.
  virtual Result<Execution> run(const std::string& code, const Deadline& deadline) = 0;
  /// After a `run` that failed: what the code had printed by then.
  [[nodiscard]] virtual std::string cut_output() const { return {}; }
  /// The names that the code has defined, oldest first. They come from the jail, so they may be any bytes.
  virtual Result<std::vector<std::string>> variable_names(const Deadline& /*deadline*/) { return {}; }
  /// Forgets every variable and scratch file.
  virtual void reset() = 0;
};

}  // namespace smith
