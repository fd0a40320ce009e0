#pragma once

#include "protocol/problem.h"
#include "session/task.h"
#include "tasks/repository/work.h"

namespace smith::tasks {

/// The goal, the top of the tree, the project's AGENTS.md and how the check stands. It reads through a jail, so it
/// holds nothing that the model's tools could not show.
Result<Problem> repo_problem(const std::string& goal, session::Briefing briefing, const RepoWork& work,
                             const Deadline& deadline);

}  // namespace smith::tasks
