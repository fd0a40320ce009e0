#pragma once

#include <set>
#include <string>

#include "session/task.h"

namespace smith::tasks {

/// What may be paths of the repository in a step's code, in its tools' arguments and in its commands, from the top of
/// the tree. It judges by the text alone, so most of them need not exist.
std::set<std::string> touched_paths(const session::StepActivity& step);

}  // namespace smith::tasks
