#include "workspace/diff/commits.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "workspace/diff/changes.h"

namespace smith::workspace::diff {
namespace {

bool logs_commit(std::string_view line) {
  constexpr std::array kActions = {"\tcommit", "\tcherry-pick:", "\trevert:", "\tam:", "\trebase (pick)", "Merge made"};
  return std::ranges::any_of(kActions, [&](const char* action) { return contains(line, action); });
}

bool has_new_commits_in(const Folders& folders, const std::string& work_tree) {
  const auto text = [&](const fs::path& tree) {
    return read_version(tree, below(work_tree, ".git/logs/HEAD"), kMaxFileBytes).value_or(Version()).bytes;
  };
  const std::string earlier = text(folders.base);
  std::string log = text(folders.view);
  if (log.starts_with(earlier)) log.erase(0, earlier.size());
  return std::ranges::any_of(split_lines(log), logs_commit);
}

}  // namespace

bool has_new_commits(const Folders& folders, const Request& request) {
  // The model may have made a repository at the top, where there was none.
  return has_new_commits_in(folders, "") || std::ranges::any_of(request.work_trees, [&](const std::string& work_tree) {
           return !work_tree.empty() && has_new_commits_in(folders, decode_path(work_tree));
         });
}

}  // namespace smith::workspace::diff
