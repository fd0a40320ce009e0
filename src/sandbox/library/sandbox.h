#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sandbox/interpreter.h"
#include "sandbox/library/factory.h"

namespace smith::sandbox {

/// A piece of code to run. Here and below, "encoded" means by sandbox/values/values.h.
struct Step {
  std::string code;
  std::string variables;               ///< An encoded dict of the variables to set first, or empty.
  std::vector<std::string> functions;  ///< The names of all host functions that the code has during this step.
  bool streams = false;                ///< Whether `Sandbox::next` gives the output as it comes.
};

/// An exception of the code, or why a step was killed. Each member is printable text.
struct StepError {
  /// The exception's class. For a killed step: TimeoutError, MemoryError, KeyboardInterrupt or SandboxCrash.
  std::string name;
  std::string message;
  std::string traceback;
};

/// What a step did.
struct StepResult {
  StepEnd end = StepEnd::completed;
  std::string value;  ///< The last expression's, encoded and untrusted. Empty unless the step completed.
  std::string out;    ///< Standard output, as printable text of bounded size.
  std::string err;
  std::optional<StepError> error;  ///< Set unless the step completed.
  std::vector<Image> images;
};

/// The step goes on, and has nothing to report yet.
struct StillRunning {};

/// A piece of `StepResult::out` or `StepResult::err`.
struct Printed {
  bool is_err = false;
  std::string text;
};

/// The code waits for `Sandbox::reply`, and its time limit stands still.
struct HostCall {
  std::string function;   ///< One of `Step::functions`.
  std::string arguments;  ///< Encoded and untrusted. It should be a tuple of a tuple and a dict.
};

/// An exception of a host function, to raise in the code.
struct HostError {
  std::string name;
  std::string base;  ///< Its nearest built-in class, by which the code can catch it.
  std::string message;
  std::string arguments;  ///< Its encoded `args`, or empty.
};

using StepEvent = std::variant<StillRunning, Printed, HostCall, StepResult>;

/// A jailed interpreter for a program that embeds it. One thread at a time uses it, but any may call `interrupt`. The
/// destructor kills it without waiting. Only the process that made it may use or destroy it.
class Sandbox {
 public:
  static Result<std::unique_ptr<Sandbox>> start(std::shared_ptr<const SandboxFactory> factory,
                                                const Deadline& deadline);
  Sandbox(const Sandbox&) = delete;
  ~Sandbox();

  /// Starts a step. It waits only if the last step lost the interpreter, for a new one. Call `next` until that gives a
  /// `StepResult`, or call `abort`.
  Result<> begin(Step step, const Deadline& deadline);
  /// Waits up to `patience` for the step's next event. An error means that the sandbox failed, and ends the step.
  Result<StepEvent> next(Seconds patience);
  /// Answers the last `HostCall` with an encoded value, or with an exception.
  void reply(std::string value);
  void reply(HostError error);
  /// Kills the step now, if one is running.
  StepResult abort();
  /// Makes the step that is running end as after `abort`, or a file's transfer or `fork` fail. Otherwise it does
  /// nothing.
  void interrupt();

  /// A relative path starts at the working folder, /tmp/agent. Missing folders are made. What the jail refuses is an
  /// input error, whose `code` is the errno if there is one.
  Result<> write_file(const std::string& path, std::string_view bytes, const Deadline& deadline);
  Result<std::string> read_file(const std::string& path, const Deadline& deadline);
  /// The plain files below the working folder, the shallowest first. The names are untrusted bytes.
  Result<std::vector<std::string>> list_files(const Deadline& deadline);

  /// A new jail with a copy of the variables and files. The copy is serialised in this jail and rebuilt in that one,
  /// and the host never parses it. A variable that cannot be copied, such as a generator, is an input error.
  Result<std::unique_ptr<Sandbox>> fork(const Deadline& deadline);

  /// Every wall around it: the kernel's and Python's.
  [[nodiscard]] const jail::Walls& walls() const;
  /// Whether it was killed while it was idle.
  [[nodiscard]] bool has_ended() const;

 private:
  class State;
  explicit Sandbox(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace smith::sandbox
