#pragma once

#include "schema/json.h"
#include "tasks/repo_verifier.h"

namespace smith::run {

/// What work on a repository adds to its report: the `RepoRecord` of `changes`, and warnings about them.
Json repo_details(const tasks::RepoWork& work, const workspace::diff::Changes& changes,
                  const std::optional<tasks::RepoVerifier::Submission>& submission);

}  // namespace smith::run
