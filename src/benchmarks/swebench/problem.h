#pragma once

#include <string>

#include "benchmarks/swebench/official/instance.h"

namespace smith::swebench {

/// The goal that a model is given for an issue. `hints` may be empty, and is cut if it is long.
std::string swebench_goal(const Issue& issue, std::string_view hints, bool has_tests);

}  // namespace smith::swebench
