#include "session/tree/commit_request.h"

#include "base/first_few.h"
#include "session/stored_run.h"
#include "session/tree/commit_message.h"

namespace smith::session {

Result<workspace::Edit> edit_of_applied(const agent::TreeHistory::Applied& applied, const fs::path& run_folder,
                                        const PatchBases& bases, const Deadline& deadline) {
  const std::string patch = SMITH_TRY(read_saved_patch(run_folder, applied.patch_file));
  const workspace::Edit whole = SMITH_TRY(bases.edit_of(patch, deadline));
  return whole.only(applied.files);
}

Result<workspace::CommitRequest> commit_request(const agent::TreeHistory& history, const fs::path& run_folder,
                                                const PatchBases& bases, const Deadline& deadline) {
  workspace::CommitRequest request{.root = bases.root()};
  for (const agent::TreeHistory::Applied& applied : history.uncommitted()) {
    workspace::Edit edit = SMITH_TRY(edit_of_applied(applied, run_folder, bases, deadline));
    request.applied.push_back(std::move(edit));
  }
  request.message_for = [&history](const std::vector<std::string>& files, bool holds_applied) {
    return commit_message(history.summaries_of(files, holds_applied), files);
  };
  return request;
}

std::string warning_about(const workspace::PreparedCommit& commit) {
  if (commit.left_out().empty()) return {};
  return fmt::format("the check ran with your uncommitted work, which the commit does not have: {}",
                     first_few(commit.left_out()));
}

}  // namespace smith::session
