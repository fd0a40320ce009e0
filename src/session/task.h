#pragma once

#include <optional>
#include <string>

#include "mcp/toolbox/toolbox.h"
#include "protocol/problem.h"
#include "protocol/verifier.h"
#include "sandbox/python/python.h"
#include "schema/codec.h"

namespace smith::session {

struct TaskInfo {
  std::string id;
  std::string benchmark;  ///< "mbpp", "swebench" or "goal".
  Limits limits;          ///< Its default budget.
  Json definition;        ///< For the journal: all that it takes to make the task again. See `SecretMask`.
};

/// One kind of work, as `run_task` needs it. The calls come from one thread, in the order of their declarations.
/// An input error from `prepare` or `pose` is the user's mistake, and leaves no run behind.
class Task {
 public:
  virtual ~Task() = default;

  [[nodiscard]] virtual TaskInfo info() const = 0;

  /// Does what counts against no budget, such as downloads and the workspace, and adds the task's tool servers to
  /// `tools`. Gives what the interpreter needs of the task; `Surroundings::tools` is filled in by the caller.
  /// `setup` outlives the task. The toolbox and the interpreter are destroyed before it.
  virtual Result<sandbox::Surroundings> prepare(const sandbox::Setup& setup, mcp::McpToolbox& tools,
                                                const Deadline& deadline) = 0;

  /// How the interpreter is started, given the user's `setup`.
  [[nodiscard]] virtual sandbox::Setup interpreter_setup(const sandbox::Setup& setup) const { return setup; }

  /// What the model is asked. The budget's clock is running: this is the place for a first run of the check.
  virtual Result<Problem> pose(const std::string& manual, const Deadline& deadline) = 0;

  /// After the first `pose` of a run: an input error if nothing that the model does could get an answer accepted.
  [[nodiscard]] virtual Result<> check_solvable() const { return {}; }

  virtual Verifier& verifier() = 0;

  /// The workspace's changes so far, or nothing for a task with no workspace. It is asked after each step, and once
  /// more, with a short deadline of its own, if the run ends in the middle of one. The latest is the run's patch.diff,
  /// and its unverified solution if it ends unsolved.
  virtual Result<std::optional<std::string>> patch(const Deadline& /*deadline*/) { return std::nullopt; }

  /// After `patch`: what the model should hear about the step, if anything. Each note is given once.
  virtual std::string take_note() { return {}; }

  /// After `prepare`: a fingerprint of the tree that patches apply to, for the journal.
  /// Empty for a task with no workspace.
  virtual Result<std::string> base(const Deadline& /*deadline*/) { return std::string(); }

  /// After `prepare`, as a run is resumed: a sentence that says what changed, unless the tree is as it was when
  /// `base()` gave `base`, which is not empty. If files of the saved `patch` changed, it is an input error that names
  /// them.
  virtual Result<std::string> check_base(const std::string& /*base*/, const std::string& /*patch*/,
                                         const Deadline& /*deadline*/) {
    return std::string();
  }

  /// After `pose`, as a run is resumed: makes the workspace's changes those of `patch`, which `patch()` once gave and
  /// which may be empty. It is called many times, on a workspace that may hold other changes and whose jails are
  /// running but idle. A patch that does not fit is an input error.
  virtual Result<> restore(const std::string& patch, const Deadline& /*deadline*/) {
    if (patch.empty()) return {};
    return fail(Cause::input, "this task has no workspace for the run's patch");
  }

  /// The outcome to report for a loop that ended with `outcome`. It is asked after the last `patch`.
  [[nodiscard]] virtual Outcome conclude(Outcome outcome) const { return outcome; }

  /// More members for the report, as an object. It is asked however the run ends, even if `prepare` failed. The
  /// strings of a member "warnings" are shown to the user and join the report's own.
  [[nodiscard]] virtual Json details() const { return Json::object(); }
};

}  // namespace smith::session
