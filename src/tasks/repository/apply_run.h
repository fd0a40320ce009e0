#pragma once

#include "base/deadline.h"
#include "base/files.h"
#include "protocol/outcome.h"
#include "session/stored_run.h"
#include "tasks/repository/record.h"

/// What `smith apply` does with the patch in a run's folder. Without `force`, the run must have ended solved or in need
/// of review, with this very patch. If the tree is as wanted already, the error has the code `EALREADY`.
namespace smith::tasks {

/// Set for a run that is in a turn, or was killed in one. A conversation's patch is then found by its journal.
std::optional<session::StoredRun> run_without_report(const fs::path& folder);

/// Whether an earlier turn verified this very patch. A follow-up may have failed without changing it.
bool was_verified_earlier(const fs::path& folder, const std::string& patch);

struct AppliedRun {
  RepoRecord record;  ///< It has no files if there was nothing to apply.
  std::vector<ReviewReason> review;
};

/// Applies it to the tree that it was made for, all or nothing. The files that it replaces are kept in the folder's
/// `originals`.
Result<AppliedRun> apply_run(const fs::path& folder, bool force, const Deadline& deadline);

struct ReversedRun {
  std::string tree;
  size_t files = 0;
  std::string way_back;  ///< The command that applies it again, where `smith apply` no longer would.
};

/// Takes it out of that tree again, all or nothing. With nothing pending, it is what was applied last.
Result<ReversedRun> reverse_run(const fs::path& folder, const Deadline& deadline);

struct CommittedRun {
  std::string commit;  ///< Empty if the run changed nothing.
  std::string subject;
  size_t files = 0;
  bool is_verified = false;
  std::vector<ReviewReason> review;
  std::string warning;  ///< Set if the commit is not the very tree that was verified.
};

/// Commits it on a new branch. For a conversation, the commit also has what was applied and not yet committed.
Result<CommittedRun> commit_run(const fs::path& folder, const std::string& branch, bool force,
                                const Deadline& deadline);

}  // namespace smith::tasks
