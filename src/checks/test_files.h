#pragma once

#include <string>
#include <vector>

#include "checks/project_sources.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/files.h"

/// Tells tests, their data and their configuration from the code that they test. Paths are from the top of the tree.
namespace smith::checks {

/// Whether all of a file belongs to the tests. `before` is the file as it was at the start, and `root` is the tree.
bool is_test_file(const std::string& path, const workspace::diff::Version& before, std::string_view check,
                  const fs::path& root, ProjectSources& sources);

/// Whether a file's name or folder is that of tests, their data or their settings. `text` is its content, if known.
bool has_test_name(const fs::path& path, std::string_view text, const fs::path& root);

/// Whether `check` starts this file as a script, and does not merely hand it to a compiler or a linter.
bool is_run_by(std::string_view check, const std::string& path);

/// Whether a file's name is that of a file of test cases, such as `test_parser.py` or `parser.test.js`.
bool holds_test_cases(const fs::path& path);

/// Whether one of the words of `check` is this path.
bool is_named_in(std::string_view check, const std::string& path);

/// The files whose names say that they are tests. This is for a patch on which no check was run.
std::vector<std::string> test_files_among(const std::vector<workspace::diff::ChangedFile>& files);

}  // namespace smith::checks
