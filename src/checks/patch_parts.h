#pragma once

#include "checks/project_sources.h"
#include "workspace/diff/files.h"

namespace smith::checks {

using workspace::diff::Files;

/// The files that a patch changes, as the check's first run saw them and as the patch leaves them.
struct PatchedFiles {
  Files before;
  Files after;

  /// The lines of a file that the patch adds.
  [[nodiscard]] std::vector<std::string_view> added_lines(const std::string& path) const;
  [[nodiscard]] std::vector<std::string_view> removed_lines(const std::string& path) const;
};

/// A patch, split in two: its changes to the code, and its changes to the tests, their data and their configuration.
struct PatchParts {
  Files code;                              ///< The files to write to get a tree with the new code and the old tests.
  Files tests;                             ///< The files to write to get a tree with the old code and the new tests.
  std::vector<std::string> changed_tests;  ///< The files whose tests the patch changes, encoded by `encode_path`.
  bool only_adds_test_files = true;        ///< Whether every file of `changed_tests` is a new file of test cases.
};

struct SplitRules {
  std::string_view check;
  fs::path root;
  bool runs_doc_tests = false;  ///< The examples in documentation are tests only if the check runs them.
  std::string commands = with_indirect_commands(std::string(check), root);
};

/// Splits a patch into code and tests. A file that holds both and cannot be split counts as a test file if its changes
/// concern tests.
PatchParts split_patch(const PatchedFiles& files, const SplitRules& rules);

}  // namespace smith::checks
