#pragma once

#include <string>

#include "swebench/instance.h"

namespace smith::tasks {

/// The goal that a model is given for an issue. `hints` may be empty, and is cut if it is long.
std::string swebench_goal(const swebench::Issue& issue, std::string_view hints, bool has_tests);

}  // namespace smith::tasks
