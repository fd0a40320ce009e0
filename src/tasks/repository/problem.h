#pragma once

#include "protocol/problem.h"
#include "session/task.h"
#include "tasks/repository/work.h"

namespace smith::tasks {

/// The goal, the top of the tree, the sections of `knowledge` that are not empty, and how git and the check stand.
Result<Problem> repo_problem(const std::string& goal, session::Briefing briefing,
                             const std::vector<std::string>& knowledge, const RepoWork& work, const Deadline& deadline);

}  // namespace smith::tasks
