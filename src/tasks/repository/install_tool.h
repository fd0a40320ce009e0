#pragma once

#include "install/dependencies.h"
#include "mcp/server.h"
#include "tasks/repository/work.h"

namespace smith::tasks {

/// The tool `install` for one attempt on the user's own tree, and what it adds to the attempt's verdicts and report.
class InstallTool {
 public:
  /// `work` must outlive it.
  InstallTool(RepoWork& work, install::Dependencies dependencies)
      : work_(work), dependencies_(std::move(dependencies)) {}

  /// It must outlive the result.
  mcp::Server server();
  void ask_through(Approver& approver) { dependencies_.installer().ask_through(approver); }
  void forget_refusals() { dependencies_.installer().forget_refusals(); }
  /// Makes a call from the journal again. Gives whether its command succeeded.
  Result<bool> repeat(const std::string& arguments, const Deadline& deadline);

  /// See `Dependencies::count`.
  [[nodiscard]] int64_t count() const { return dependencies_.count(); }
  /// Makes the check install afresh for `patch` and its parts.
  Result<> prepare_check(const checks::Files& patch, const Deadline& deadline);
  /// What the last of those installs gives cause to review.
  [[nodiscard]] std::vector<ReviewReason> reasons_for_review() const;

  /// Works out the command that the user will need for these changes.
  void note_changes(const workspace::diff::Changes& changes, const Deadline& deadline);
  /// Adds to the details of a report: to "repository", "warnings", and "notes", which are sentences for its closing
  /// lines.
  void add_to(Json& details) const;

 private:
  RepoWork& work_;
  install::Dependencies dependencies_;
  std::string command_for_user_;
};

}  // namespace smith::tasks
