#pragma once

#include "checks/runner.h"

/// Finds out whether a check only runs programs that were built before the patch.
namespace smith::checks {

/// Whether `check` only runs programs that were built earlier, as `ctest` alone does.
bool only_runs_built_programs(std::string_view check);

/// Returns the patch's source files that need compiling, if the check compiles none of them. `result` is the check's
/// result with the patch. Unless the command names a build tool or its output shows a build, this runs the check once
/// more with invalid text in those files. If the check ends as it did before, it has not built them.
Result<std::vector<std::string>> find_unbuilt_sources(CheckRunner& runner, const PatchedFiles& files,
                                                      const PatchParts& parts, const CheckResult& result,
                                                      const Deadline& deadline);

}  // namespace smith::checks
