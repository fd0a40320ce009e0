#pragma once

#include <functional>
#include <map>
#include <memory>

#include "sandbox/interpreter.h"
#include "sandbox/jail/hiding.h"
#include "sandbox/jail/jail.h"
#include "sandbox/python/frames.h"
#include "sandbox/python/setup.h"
#include "sandbox/toolbox.h"

namespace smith::sandbox {

class Runner;
class StepOutput;

enum class Use {
  steps,     ///< A model's steps.
  prompt,    ///< A person's: `final_answer` shows its argument and returns, and `exit()` sets `exit_status`.
  checking,  ///< Code that runs once, as a file would: it has no checkpoint, and shows no value.
  library,   ///< The steps of a `Sandbox`, which give values. `Python` does not run these.
};

/// What one task adds to its interpreter. What it points to must outlive the interpreter.
struct Surroundings {
  Toolbox* tools = nullptr;
  /// If set, it is the interpreter's /testbed and its current folder.
  const jail::SharedTree* workspace = nullptr;
  /// What the folders of the host must not show. Without a tree, that is our own folders and the private files.
  jail::Hidden hidden;
  /// The size of a step's output, unless the config sets one. The head and the tail are kept.
  size_t output_bytes = 8000;
  /// If set, gets the output as it comes, up to that size, and `Execution::output` leaves it out.
  std::function<void(std::string_view)> on_output;
  Use use = Use::steps;
  int kept_checkpoints = 0;  ///< How many `Python::keep_checkpoint` may hold at once. The oldest then makes room.
  bool rollback = true;      ///< If false, it takes no checkpoint between steps.

  [[nodiscard]] bool has_checkpoints() const { return rollback && use != Use::checking; }
};

/// CPython in a jail, with a checkpoint between steps. It starts on first use.
class Python : public Interpreter {
 public:
  /// `setup` must outlive it.
  Python(const Setup& setup, Surroundings surroundings);
  ~Python() override;

  /// Starts the interpreter now, unless it runs, and gives every wall around it: the kernel's and Python's.
  Result<jail::Walls> start(const Deadline& deadline);

  /// A step that `deadline` cuts short is undone too.
  Result<Execution> run(const std::string& code, const Deadline& deadline) override;
  [[nodiscard]] std::string cut_output() const override { return cut_output_; }
  Result<std::vector<std::string>> variable_names(const Deadline& deadline) override {
    return call("runner.variables", "names", {}, deadline);
  }
  void reset() override;
  /// Resets an unused interpreter that was killed while it waited, so that its first code is not blamed for that.
  void reset_if_ended();

  /// Calls a function of our own Python helpers, under a step's time limit. It gets the runner's session and
  /// `arguments`, and returns a list of strings. If it raises or is killed, that is an input error which says so.
  Result<Frame> call(const std::string& module, const std::string& function, const Frame& arguments,
                     const Deadline& deadline);

  /// Keeps a paused copy of the interpreter as it is now, under the caller's `id`. Gives false if a limit prevents it.
  /// The oldest copies are dropped if together they take more than twice the memory limit.
  Result<bool> keep_checkpoint(int64_t id, const Deadline& deadline);
  /// Ends the interpreter, with all that it started, and goes on in that copy, which is then no longer kept. Gives
  /// false if the copy is gone. The variables may then be lost.
  bool return_to(int64_t id);
  void drop_checkpoint(int64_t id);

  /// False before the first use, and once state is lost.
  [[nodiscard]] bool running() const { return runner_ != nullptr; }

  /// The status that the last step of a prompt passed to `exit()`, if it called that.
  [[nodiscard]] std::optional<int> exit_status() const { return exit_status_; }

 private:
  /// The runner's last frame for a request, or what ended it first: "ran past the time limit of 30 s".
  using Ending = tl::expected<Frame, std::string>;

  Result<Ending> send_and_serve_tools(Frame request, StepOutput& output, const Deadline& deadline);
  bool roll_back(StepOutput& output);
  [[nodiscard]] StepOutput new_output() const;

  const Setup& setup_;
  Surroundings surroundings_;
  std::unique_ptr<Runner> runner_;
  std::map<int64_t, int> kept_;  // The pid of each kept checkpoint of `runner_`.
  std::optional<int> exit_status_;
  std::vector<Image> images_;  // Of the step that is running.
  std::string cut_output_;
};

/// One line for the user about each wall whose lack weakens the sandbox. Usually there is none.
std::vector<std::string> warnings_about(const jail::Walls& walls);

}  // namespace smith::sandbox
