#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mcp/toolbox/toolbox.h"
#include "protocol/approval.h"
#include "protocol/problem.h"
#include "protocol/verifier.h"
#include "sandbox/python/python.h"
#include "schema/codec.h"
#include "session/attempts/ranking.h"
#include "session/tree/user_tree.h"

/// What a kind of work gives a session. A `Task` is prepared once, and each attempt then gets a `TaskEnvironment` from
/// the `PreparedTask`. An input error from any of them is the user's mistake, and leaves no run behind.
namespace smith::session {

struct TaskInfo {
  std::string id;
  std::string benchmark;  ///< "goal" for a task that the user wrote.
  Limits limits;          ///< Its default budget.
  Json definition;        ///< For the journal: all that it takes to make the task again.
};

/// What the session has to tell the model, for a task to place in its system prompt.
struct Briefing {
  std::string how_to_act;        ///< A sentence on how the model gets its code run.
  std::string limits;            ///< A sentence on a step's time and output.
  std::string manual;            ///< A line for each tool.
  bool is_conversation = false;  ///< A user reads the model's replies, and the check has not run yet.
  std::string users_prompt;      ///< The text of --system-prompt, or empty.

  /// `prompt`, or the user's in its place, with `{how_to_act}`, `{limits}` and `{manual}` filled in. Other braces stay.
  [[nodiscard]] std::string fill(std::string_view prompt) const;
};

/// The task's side of one attempt: its workspace, if it has one, and its verifier. One thread uses it.
class TaskEnvironment {
 public:
  virtual ~TaskEnvironment() = default;

  /// What the interpreter needs of the task. The caller adds the tools.
  [[nodiscard]] virtual sandbox::Surroundings surroundings() const { return {}; }

  /// What the model is asked. The budget's clock is running.
  virtual Result<Problem> pose(const Briefing& briefing, const Deadline& deadline) = 0;

  virtual Verifier& verifier() = 0;
  /// As another turn begins: forgets what the model has submitted, and what it was told about that.
  virtual void forget_answers() {}

  /// The workspace's changes so far, or nothing for a task with no workspace. It is asked after each step, and once
  /// more, with a short deadline of its own, if a turn ends in the middle of a step. The latest is the run's
  /// patch.diff, and its unverified solution if it ends unsolved.
  virtual Result<std::optional<std::string>> patch(const Deadline& /*deadline*/) { return std::nullopt; }

  /// Nothing unless the work is on the user's own tree.
  virtual std::optional<TreeAccess> tree_access() { return std::nullopt; }

  /// After `patch`: what the model should hear about the step that ran `code`, if anything. Each note is given once.
  virtual std::string take_note(std::string_view /*code*/) { return {}; }
  /// As a run is resumed: a note that an earlier step was given.
  virtual void recall_note(std::string_view /*note*/) {}
  /// After an undo: forgets which notes the model has had. Those of the steps that stand are then recalled.
  virtual void forget_notes() {}

  /// Notes all of the workspace's files under `id`. Of the earlier checkpoints, only `others` stay.
  virtual Result<> keep_checkpoint(int64_t /*id*/, const std::vector<int64_t>& /*others*/,
                                   const Deadline& /*deadline*/) {
    return {};
  }
  virtual Result<> roll_back(int64_t /*id*/, const Deadline& /*deadline*/) { return {}; }
  /// Ends all that the model's commands have left running. Gives whether there was anything.
  virtual Result<bool> stop_commands(const Deadline& /*deadline*/) { return false; }

  /// A fingerprint of the tree that patches apply to, for the journal. It is empty if that tree cannot change.
  virtual Result<std::string> base(const Deadline& /*deadline*/) { return std::string(); }

  /// As a run is resumed: a sentence that says what has changed since `base()` gave `base`, or nothing if the tree is
  /// as it was. If files of the saved `patch` have changed, it is an input error that names them.
  virtual Result<std::string> check_base(const std::string& /*base*/, const std::string& /*patch*/,
                                         const Deadline& /*deadline*/) {
    return std::string();
  }

  /// As a run is resumed: makes the workspace's changes those of `patch`, which `patch()` once gave and which may be
  /// empty. It is called many times, on a workspace that may hold other changes and whose jails are running but idle.
  /// A patch that does not fit is an input error.
  virtual Result<> restore(const std::string& patch, const Deadline& /*deadline*/) {
    if (patch.empty()) return {};
    return fail(Cause::input, "this task has no workspace for the run's patch");
  }

  /// Its tools may ask `approver`, which outlives it. Until then they have nobody to ask.
  virtual void ask_through(Approver& /*approver*/) {}
  /// As a run is resumed: makes a recorded call of the tool `install` again, since no patch holds what that installed.
  /// Gives whether its command succeeded.
  virtual Result<bool> repeat_install(const std::string& /*arguments*/, const Deadline& /*deadline*/) { return true; }

  /// The outcome to report for a turn that the loop ended with `outcome`. It is asked after the last `patch`.
  [[nodiscard]] virtual Outcome conclude(Outcome outcome) const { return outcome; }

  /// More members for the report, as an object. The strings of a member "warnings" are shown to the user and join the
  /// report's own.
  [[nodiscard]] virtual Json details() const { return Json::object(); }
};

/// Something of this machine that the check needs, and the sandbox keeps from it.
struct Wall {
  std::string text;                        ///< For the user, with the flag that helps.
  std::optional<ApprovalRequest> request;  ///< Nothing if only that flag can help.
};

/// What is made once and shared by a task's attempts: its image or snapshot, its set-up, and its check's first run.
/// Attempts run on threads of their own. They call `new_environment` one at a time, and then use the results at once.
class PreparedTask {
 public:
  virtual ~PreparedTask() = default;

  /// Makes a workspace and a verifier, and adds the attempt's tools to `tools`. Nothing counts against a budget yet.
  virtual Result<std::unique_ptr<TaskEnvironment>> new_environment(mcp::McpToolbox& tools,
                                                                   const Deadline& deadline) = 0;

  /// How the interpreter is started, given the user's `setup`.
  [[nodiscard]] virtual sandbox::Setup interpreter_setup(sandbox::Setup setup) const { return setup; }

  /// Runs the check before any change, unless that has been done. The budget's clock is running.
  virtual Result<> run_first_check(const Deadline& /*deadline*/) { return {}; }

  /// Replaces the check, and forgets all of its results.
  virtual Result<> set_check(const std::string& /*command*/) {
    return fail(Cause::input, "a check is for work on a repository");
  }

  /// Those that the check's first run has hit.
  [[nodiscard]] virtual std::vector<Wall> walls() const { return {}; }

  /// After `run_first_check`: an input error if nothing that the model does could get an answer accepted.
  [[nodiscard]] virtual Result<> check_solvable() const { return {}; }

  /// After `run_first_check`: a copy for one of several attempts, if they cannot all use this one. Otherwise null.
  [[nodiscard]] virtual std::shared_ptr<PreparedTask> copy_for_attempt() const { return nullptr; }

  /// Compares two or more candidates, which are in the order of their attempts. No attempt is running. It may run their
  /// code in a sandbox, and must use nothing that the model could not see. If `deadline` is near, it should rank by
  /// what it has found so far. After an error, the most common answer wins.
  virtual Result<Ranking> rank(std::span<const Candidate> candidates, const Deadline& /*deadline*/) {
    return rank_by_votes(candidates);
  }
  /// Whether the model is asked to choose among the candidates that tie. Otherwise the first of them wins.
  [[nodiscard]] virtual bool model_breaks_ties() const { return true; }
};

/// A piece of work as the user or a data set gave it. Making one does nothing yet.
struct Task {
  TaskInfo info;
  /// Does what counts against no budget, such as downloads and the set-up. The task and `setup` must outlive the
  /// result.
  std::function<Result<std::shared_ptr<PreparedTask>>(const sandbox::Setup& setup, const Deadline&)> prepare;
  /// Lets what `prepare` makes from now on pass a wall. It is empty for a task that has no such walls.
  std::function<Result<>(ApprovalRequest::Kind kind, const std::string& subject)> allow;
};

/// Gives the subjects of one kind that the user has allowed.
using GrantList = std::function<Result<std::vector<std::string>>(ApprovalRequest::Kind)>;

/// Prepares `task` with the ports, folders and hidden files that are `granted`.
Result<std::shared_ptr<PreparedTask>> prepare_with_grants(const Task& task, const GrantList& granted,
                                                          const sandbox::Setup& setup, const Deadline& deadline);

using EnvironmentMaker =
    std::function<Result<std::unique_ptr<TaskEnvironment>>(const sandbox::Setup&, mcp::McpToolbox&, const Deadline&)>;

/// A task whose attempts have nothing to share.
Task task_without_preparation(TaskInfo info, EnvironmentMaker make);

}  // namespace smith::session
