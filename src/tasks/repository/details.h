#pragma once

#include "schema/json.h"
#include "tasks/repository/record.h"
#include "tasks/repository/verifier.h"

namespace smith::tasks {

/// What work on a repository adds to its report: the `RepoRecord` of `changes`, warnings about them, and the verdict.
/// `record` has what the user asked for.
Json repo_details(RepoRecord record, const RepoWork& work, const workspace::diff::Changes& changes,
                  const RepoVerifier& verifier);

}  // namespace smith::tasks
