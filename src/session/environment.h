#pragma once

#include <memory>
#include <vector>

#include "session/approvals/task_approver.h"
#include "session/journalled_tools.h"
#include "session/task.h"
#include "session/undo/checkpoints.h"

namespace smith::session {

/// All that one attempt has for itself: its workspace and verifier, its tools, and its interpreter. Only the thread of
/// its session touches it.
class Environment {
 public:
  /// Connects the tools, whose calls go to `events`. The interpreter starts on first use.
  static Result<std::unique_ptr<Environment>> open(std::shared_ptr<PreparedTask> prepared, const sandbox::Setup& setup,
                                                   const std::vector<mcp::OutsideServer>& outside, EventSink& events,
                                                   const Deadline& deadline);

  /// About the servers that were left out.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return servers_.warnings(); }
  /// Refuses to go on with a run that used a tool which is not offered now.
  [[nodiscard]] Result<> check_tools_of(const agent::SessionState& run) const;

  /// Has the check run for the first time, and gives what the model is asked. A conversation puts that run off.
  Result<Problem> pose(Actions actions, bool is_conversation, const Deadline& deadline,
                       const std::string& users_prompt = {});

  /// Gives it the run's folder, which has the saved patches. If the session `follows_edits`, one of those is restored
  /// on the files that it was made against, and the user's later edits are merged in afterwards.
  void use_run_folder(const fs::path& folder, bool follows_edits);
  [[nodiscard]] bool follows_edits() const { return follows_edits_; }
  /// Makes the workspace's changes those of a saved patch. `file` is empty for the start of the run.
  Result<> restore_saved(const std::string& file, const Deadline& deadline);

  /// For a conversation. Call it before the interpreter or the workspace is first used.
  void enable_checkpoints(const Deadline& deadline);
  /// Null until then.
  Checkpoints* checkpoints() { return checkpoints_ ? &*checkpoints_ : nullptr; }

  [[nodiscard]] const std::vector<mcp::McpFunction>& functions() const { return servers_.functions(); }
  /// Null unless the work is on the user's own tree, and `use_run_folder` has been called.
  UserTree* user_tree() { return user_tree_ ? &*user_tree_ : nullptr; }
  TaskApprover& task_approver() { return task_approver_; }
  PreparedTask& prepared() { return *prepared_; }
  TaskEnvironment& task() { return *task_; }
  /// For a call that is not the model's.
  Toolbox& unjournalled_tools() { return servers_; }
  JournalledTools& tools() { return tools_; }
  sandbox::Python& python() { return *python_; }

 private:
  Environment(std::shared_ptr<PreparedTask> prepared, const sandbox::Setup& setup, EventSink& events)
      : prepared_(std::move(prepared)), tools_(servers_, events), setup_(prepared_->interpreter_setup(setup)) {}

  // Each of these uses those above it, and is destroyed before them.
  std::shared_ptr<PreparedTask> prepared_;
  TaskApprover task_approver_;
  std::unique_ptr<TaskEnvironment> task_;
  std::optional<UserTree> user_tree_;
  mcp::McpToolbox servers_;
  JournalledTools tools_;
  sandbox::Setup setup_;
  std::unique_ptr<sandbox::Python> python_;
  std::optional<Checkpoints> checkpoints_;
  fs::path run_folder_;
  bool follows_edits_ = false;
};

}  // namespace smith::session
