#include "workspace/object_links.h"

#include <unistd.h>

#include "workspace/diff/version.h"

namespace smith::workspace {

std::vector<jail::Mount> object_mounts(const Survey& survey, const fs::path& store) {
  std::vector<jail::Mount> mounts;
  for (const auto& [work_tree, git] : survey.repositories)
    mounts.push_back({jail::Access::read, git.common / "objects", store / fmt::format("objects-{}", mounts.size())});
  return mounts;
}

Result<> link_objects(Survey& survey, const fs::path& store) {
  auto repository = survey.repositories.begin();
  for (const jail::Mount& mount : object_mounts(survey, store)) {
    if (::symlink(mount.source.c_str(), mount.target.c_str()) != 0) return fail_errno("cannot make {}", mount.target);
    survey.added[diff::below(repository++->first, ".git/objects/info/alternates")] = mount.target + "\n";
  }
  return {};
}

}  // namespace smith::workspace
