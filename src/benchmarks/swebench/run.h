#pragma once

#include <map>

#include "benchmarks/swebench/official/instance.h"
#include "workspace/view/workspace.h"

/// What runs in the workspace of an instance's image.
namespace smith::swebench {

/// A longer log keeps its head and its tail.
inline constexpr size_t kMaxSwebenchLogBytes = 64 << 20;

struct PatchAttempts {
  bool applied = false;
  std::string log;
};

/// Applies any agent's patch to a fresh workspace, trying the official ways in their order.
Result<PatchAttempts> apply_as_officially(const workspace::Workspace& place, std::string_view patch,
                                          const Deadline& deadline);

/// Runs the tests' script, which rewrites files of the workspace. Its exit status means nothing.
Result<workspace::Ran> run_test_script(const workspace::Workspace& place, const Tests& tests, Seconds limit,
                                       const Deadline& deadline);

/// The variables that activating the image's conda environment sets. None if the image has no such environment.
Result<std::map<std::string, std::string>> activated_variables(const workspace::Workspace& place,
                                                               const Deadline& deadline);

}  // namespace smith::swebench
