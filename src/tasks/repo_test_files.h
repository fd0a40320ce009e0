#pragma once

#include <string>
#include <vector>

#include "workspace/diff/changes.h"

/// Tells tests from code, by the names of files. Paths are as in a `ChangedFile`.
namespace smith::tasks {

/// Those of `files` that are tests, or can change which tests run or how they are judged.
std::vector<std::string> test_files_among(const std::vector<workspace::diff::ChangedFile>& files,
                                          std::string_view check);

/// Those of the files that make up the patch's tests, and so are no part of its fix. A build file counts if a line that
/// it gains is about tests.
std::vector<std::string> tests_of_patch(const workspace::diff::Changes& changes, std::string_view check);

}  // namespace smith::tasks
