#pragma once

#include "checks/runner.h"

/// Finds out whether a check only runs programs that were built before the patch.
namespace smith::checks {

/// Whether all that `check` does is run what was built before, as a lone `ctest` does.
bool only_runs_built_programs(std::string_view check);

/// The patch's source files that need compiling, if the check compiles none of them. `result` is that of the patch.
///
/// Unless the command names a build tool or the result shows a build, this takes one more run, with text in those files
/// that no compiler accepts. A check that still ends as before has not built them.
Result<std::vector<std::string>> find_unbuilt_sources(CheckRunner& runner, const PatchedFiles& files,
                                                      const PatchParts& parts, const CheckResult& result,
                                                      const Deadline& deadline);

}  // namespace smith::checks
