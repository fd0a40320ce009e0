#pragma once

#include <optional>

#include "session/run_spec.h"
#include "session/task.h"

namespace smith::cli {

/// Whether any flag was given that only work on a repository has a use for.
bool has_repo_flags(session::RunSpec spec);

/// The flags that were `typed`, with their paths and globs resolved, and for the rest the settings of `stored`. --hide
/// adds to what that hides. With no repository named, it is the enclosing git work tree, and the lack of one is an
/// input error.
Result<session::RepoGoal> resolve_repo_goal(session::RunSpec typed, const session::RunSpec& stored = {});

/// The task of reaching `goal` in the repository that the flags choose. Nothing under --no-repo.
Result<std::optional<session::Task>> repo_task(const std::string& goal, const session::RunSpec& spec,
                                               std::function<void(std::string_view)> tell);

/// Applies the patch in a run's folder, and says so on standard error. For --apply, call it after a solved run.
Result<> apply_and_tell(const fs::path& run_folder, bool force, const Deadline& until);

}  // namespace smith::cli
