#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "schema/fields.h"
#include "workspace/diff/files.h"

namespace smith::own_tasks {

/// All that the run of a task is given, and its `TaskInfo::definition`. Paths are absolute, and lead through no link.
struct OwnGoal {
  std::string id;
  std::string repo;    ///< A folder, or a git URL.
  std::string commit;  ///< If it is empty: a folder as it is now, or a URL's default branch.
  std::string prompt;
  std::string setup;
  std::string check;
  bool allow_test_changes = false;
  std::string hidden_files;
  /// What no task's tree may hold and no jail may show: the data file, each task's hidden files, and the results.
  std::vector<std::string> withheld;

  [[nodiscard]] bool has_url() const { return !repo.starts_with('/'); }

  static constexpr auto fields() {
    using schema::optional;
    using schema::required;
    using T = OwnGoal;
    return std::tuple{required("id", &T::id),
                      required("repo", &T::repo),
                      optional("commit", &T::commit),
                      required("prompt", &T::prompt),
                      optional("setup", &T::setup),
                      optional("check", &T::check),
                      optional("allow_test_changes", &T::allow_test_changes),
                      optional("hidden_files", &T::hidden_files),
                      optional("withheld", &T::withheld)};
  }
};

/// A row of the data, with what only the grader sees.
struct OwnRow {
  OwnGoal goal;
  std::string hidden_check;
  std::optional<double> timeout;  ///< In seconds. If it is set, a check that hangs at first is the bug to mend.
  std::string patch;              ///< The reference solution, if there is one.
  /// Of all that decides the task's result, but for its tree. Moving the data to another folder does not change it.
  std::string digest;
};

/// Reads a data file. The error for a bad or repeated row names its line and field. `out` is the folder of the results.
Result<std::vector<OwnRow>> read_own_rows(const fs::path& data, const fs::path& out, const Progress& progress);

/// All that is below the goal's `hidden_files`, with links followed.
Result<workspace::diff::Files> read_hidden_files(const OwnGoal& goal);

}  // namespace smith::own_tasks
