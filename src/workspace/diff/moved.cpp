#include "workspace/diff/moved.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/version.h"

namespace smith::workspace::diff {
namespace {

/// Empty for a file whose content says nothing about where it came from.
std::string content_key(const fs::path& tree, const std::string& path) {
  const Version version = read_version(tree, path, kMaxFileBytes).value_or(Version{});
  return version.bytes.empty() ? std::string() : hash_of(version.bytes);
}

/// The two paths without the names that both end in, such as `a/` and `b/c/` for `a/x/y` and `b/c/x/y`.
std::pair<std::string, std::string> differing_starts(const std::string& from, const std::string& to) {
  std::vector<std::string_view> old_names = split(from, '/');
  std::vector<std::string_view> new_names = split(to, '/');
  while (!old_names.empty() && !new_names.empty() && old_names.back() == new_names.back()) {
    old_names.pop_back();
    new_names.pop_back();
  }
  std::pair<std::string, std::string> starts;
  for (const std::string_view name : old_names) starts.first.append(name) += '/';
  for (const std::string_view name : new_names) starts.second.append(name) += '/';
  return starts;
}

/// Of the paths under `key`, the one that ends most like `from`, and the first of those. Empty if there is none.
std::string likeliest_target(const std::multimap<std::string, std::string>& paths, const std::string& key,
                             const std::string& from) {
  const auto [first, last] = paths.equal_range(key);
  const auto best = std::ranges::min_element(
      first, last, {}, [&](const auto& entry) { return differing_starts(from, entry.second).first.size(); });
  return best == last ? std::string() : best->second;
}

}  // namespace

std::set<std::string> moved_among(const std::set<std::string>& ignored, const std::vector<std::string>& kept,
                                  const std::vector<GoneFile>& gone, const Folders& folders) {
  std::set<std::string> moved;
  if (ignored.empty() || gone.empty()) return moved;
  std::multimap<std::string, std::string> by_content;
  std::multimap<std::string, std::string> by_name;
  const auto index = [&](const std::string& path) {
    if (std::string key = content_key(folders.view, path); !key.empty()) by_content.emplace(std::move(key), path);
    by_name.emplace(fs::path(path).filename(), path);
  };
  std::ranges::for_each(kept, index);
  std::ranges::for_each(ignored, index);

  std::set<std::pair<std::string, std::string>> folder_moves;
  std::vector<GoneFile> unmatched;
  for (const GoneFile& file : gone) {
    const std::string target =
        likeliest_target(by_content, content_key(folders.base_of(file.path), file.path), file.path);
    if (target.empty()) {
      unmatched.push_back(file);
      continue;
    }
    moved.insert(target);
    folder_moves.insert(differing_starts(file.path, target));
  }
  // One that is empty, or was changed too, went where its folder did, or else is known by its name.
  const std::set<std::string> kept_paths(kept.begin(), kept.end());
  for (const GoneFile& file : unmatched) {
    std::string target;
    for (const auto& [from, to] : folder_moves) {
      if (!file.path.starts_with(from)) continue;
      const std::string place = to + file.path.substr(from.size());
      if (ignored.contains(place) || kept_paths.contains(place)) target = place;
    }
    if (target.empty() && file.was_ignored)
      target = likeliest_target(by_name, fs::path(file.path).filename(), file.path);
    moved.insert(target);
  }
  std::erase_if(moved, [&](const std::string& path) { return !ignored.contains(path); });
  return moved;
}

}  // namespace smith::workspace::diff
