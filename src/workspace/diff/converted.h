#pragma once

#include <set>

#include "workspace/diff/request.h"

/// No filter of the user's runs in a workspace, so a checkout there would write a file's stored form, such as
/// git-crypt's ciphertext. It would also rewrite a file whose line endings or `$Id$` are not as git writes them.
namespace smith::workspace::diff {

/// Gives the snapshot's repositories a stand-in for each filter, which checks a file out as the user has it. The other
/// such files get the skip-worktree bit, so that `git checkout`, `stash` and `reset` leave them alone.
Result<> guard_converted(const fs::path& store, const Request& request);

/// The files that `guard_converted` found to have a filter.
std::set<std::string> filtered_files(const fs::path& store);

/// Whether `version` is what git stores for `path`, in the index or in any commit of the starting branch.
Result<bool> is_stored_form(const std::string& path, const Version& version, const fs::path& store,
                            const Request& request);

}  // namespace smith::workspace::diff
