#pragma once

#include "run/repo_record.h"
#include "schema/json.h"
#include "tasks/repo_verifier.h"

namespace smith::run {

/// What work on a repository adds to its report: the `RepoRecord` of `changes`, warnings about them, and the verdict.
/// `record` has what the user asked for.
Json repo_details(RepoRecord record, const tasks::RepoWork& work, const workspace::diff::Changes& changes,
                  const std::optional<tasks::RepoVerifier::Submission>& submission);

}  // namespace smith::run
