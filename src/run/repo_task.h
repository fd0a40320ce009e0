#pragma once

#include <memory>

#include "run/task.h"

namespace smith::run {

/// Work on a repository, as the user asked for it.
struct RepoGoal {
  std::string goal;
  std::string repository;  ///< An absolute path.
  std::string check;       ///< A shell command. Empty for none.
  std::vector<std::string> hide;
  std::vector<std::string> reveal;

  static constexpr auto fields() {
    return std::tuple{schema::required("goal", &RepoGoal::goal), schema::required("repository", &RepoGoal::repository),
                      schema::optional("check", &RepoGoal::check), schema::optional("hide", &RepoGoal::hide),
                      schema::optional("reveal", &RepoGoal::reveal)};
  }
};

/// Each task has a workspace of its own, made by `prepare`. Its tools and `patch` work without `pose`.
std::unique_ptr<Task> new_repo_task(RepoGoal goal);

}  // namespace smith::run
