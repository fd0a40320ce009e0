#pragma once

#include "protocol/problem.h"
#include "session/task.h"
#include "tasks/repository/work.h"

namespace smith::tasks {

/// The names at the top of the workspace, one a line. It fails if no command can run there.
Result<std::string> list_top(const workspace::Workspace& place, const Deadline& deadline);

/// The goal, the top of the tree, the sections of `knowledge` that are not empty, and how git and the check stand.
Problem repo_problem(const std::string& goal, std::string_view top, session::Briefing briefing,
                     const std::vector<std::string>& knowledge, const RepoWork& work);

}  // namespace smith::tasks
