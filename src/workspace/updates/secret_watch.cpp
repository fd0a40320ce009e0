#include "workspace/updates/secret_watch.h"

#include <algorithm>

#include "workspace/diff/candidates.h"
#include "workspace/diff/version.h"
#include "workspace/updates/stamps.h"

namespace smith::workspace {

bool SecretWatch::is_any_changed(const fs::path& root) const {
  return std::ranges::any_of(watched_, [&](const std::string& path) {
    return diff::changed_ns(root.native() + "/" + path) > searched_ns_ - kCoarsestTickNs;
  });
}

Result<bool> SecretWatch::has_changed(const fs::path& root, const std::vector<std::string>& folders,
                                      const std::set<std::string>& hidden, const Secrets& secrets,
                                      const Deadline& deadline) {
  if (!watched_.empty() && !is_any_changed(root)) return false;
  listed_ns_ = diff::now_ns();
  std::vector<std::string> watched;
  for (std::vector<std::string> unvisited = folders; !unvisited.empty();) {
    SMITH_TRY(deadline.check());
    const std::string folder = watched.emplace_back(std::move(unvisited.back()));
    unvisited.pop_back();
    for (const diff::Entry& entry : diff::list_folder(root / folder).value_or(std::vector<diff::Entry>())) {
      std::string path = diff::below(folder, entry.name);
      if (entry.name == ".git" || hidden.contains(path)) continue;
      if (entry.is_folder) {
        unvisited.push_back(std::move(path));
      } else if (secrets.by_name(root, path, false) == Secrets::ByName::depends_on_content) {
        watched.push_back(std::move(path));
      }
    }
  }
  watched_ = std::move(watched);
  return is_any_changed(root);
}

}  // namespace smith::workspace
