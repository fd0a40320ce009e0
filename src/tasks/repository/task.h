#pragma once

#include <functional>
#include <memory>

#include "session/run_spec.h"
#include "session/task.h"
#include "tasks/repository/record.h"
#include "tasks/repository/work.h"

namespace smith::tasks {

using session::RepoGoal;

/// An environment's tools and `patch` work without `pose`.
/// `tell` gets lines for the user that should not wait for the run's end, such as the set-up's output.
session::Task new_repo_task(const RepoGoal& goal, std::function<void(std::string_view)> tell = {});

/// The same work on a benchmark's tree or image, which the caller has prepared.
std::shared_ptr<session::PreparedTask> prepared_repo_task(std::unique_ptr<PreparedRepo> repo, std::string goal,
                                                          RepoRecord asked = {});

}  // namespace smith::tasks
