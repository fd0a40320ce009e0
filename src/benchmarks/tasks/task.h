#pragma once

#include "benchmarks/benchmark.h"
#include "benchmarks/tasks/checkout.h"
#include "workspace/view/options.h"

namespace smith::own_tasks {

/// The options of a project in `checkout`, whose jails show neither the goal's own repository nor what it withholds.
workspace::Options project_options(const OwnGoal& goal, const Checkout& checkout, const sandbox::Setup& setup);

/// Work on the goal's tree. With no `checkout`, `prepare` makes one.
session::Task new_own_task(OwnGoal goal, std::shared_ptr<const Checkout> checkout, Progress progress);

/// What the task in a journal reaches.
std::vector<benchmarks::TaskGrant> grants_of_definition(const Json& definition);

}  // namespace smith::own_tasks
