#include "workspace/diff/ignored.h"

#include <algorithm>
#include <functional>
#include <set>

#include "base/text.h"
#include "workspace/diff/candidates.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/moved.h"
#include "workspace/diff/start_state.h"

namespace smith::workspace::diff {
namespace {

/// A folder with more of the project's files than this is a part of the project, whatever else it holds.
constexpr size_t kMaxProjectFilesInIgnored = 20;

/// What tools leave behind, in projects that forgot to ignore it.
constexpr std::string_view kCaches = R"(*.py[co]
*.egg-info/
.eggs/
.pytest_cache/
.mypy_cache/
.ruff_cache/
.hypothesis/
.tox/
.nox/
.venv/
.coverage
.coverage.*
.cache/
node_modules/
.eslintcache
.gradle/
nohup.out
)";

std::string rules_in(const fs::path& tree, const std::string& file) {
  const Version rules = read_version(tree, file, 1 << 20).value_or(Version{});
  return rules.kind == Kind::link || rules.bytes.empty() ? std::string() : rules.bytes + "\n";
}

/// Gives the folder that has a tree's version of a file.
using TreeOf = std::function<fs::path(const std::string& path)>;

TreeOf base_tree(const Folders& folders) {
  return [&folders](const std::string& path) { return folders.base_of(path); };
}

TreeOf view_tree(const Folders& folders) {
  return [&folders](const std::string& /*path*/) { return folders.view; };
}

/// Those of `paths` that the caches' rules, `more_rules` or the .gitignore files of `trees` match. Git reads copies of
/// the rules, so that it never meets a link or a FIFO of the model's.
Result<std::set<std::string>> ignored_among(const std::vector<std::string>& paths, const std::vector<TreeOf>& trees,
                                            const std::string& more_rules) {
  std::set<std::string> ignored;
  if (paths.empty()) return ignored;
  const PrivateGit git = SMITH_TRY(PrivateGit::make());
  std::set<std::string> parents = {""};
  std::string question;
  for (const std::string& path : paths) {
    for (fs::path at = fs::path(path).parent_path(); parents.insert(at).second;) at = at.parent_path();
    // The dot keeps git from reading a leading colon as pathspec magic.
    question += "./" + path + '\0';
  }
  for (const std::string& parent : parents) {
    const std::string file = below(parent, ".gitignore");
    std::string rules;
    for (const TreeOf& tree_of : trees) rules += rules_in(tree_of(file), file);
    if (!rules.empty()) SMITH_TRY(write_version(git.scratch(), file, {Kind::file, rules}));
  }
  SMITH_TRY(git.put("info/exclude", std::string(kCaches) + more_rules));
  const std::string answer = SMITH_TRY(git.run({"check-ignore", "--no-index", "--stdin", "-z"}, question));
  for (const std::string_view path : split(answer, '\0')) {
    if (!path.empty()) ignored.emplace(path.substr(2));
  }
  return ignored;
}

Result<std::set<std::string>> tracked_files(const Folders& folders, const Request& request) {
  std::set<std::string> tracked;
  for (const std::string& work_tree : request.work_trees) {
    const std::optional<StartState> start = SMITH_TRY(StartState::read(folders.store, decode_path(work_tree)));
    if (!start) continue;
    for (std::string& path : start->tracked()) tracked.insert(std::move(path));
  }
  return tracked;
}

/// A cache may hold a copy of any file, so it is a place to move to only for what the project tracked in a cache.
Result<std::set<std::string>> moved_into_ignored(std::set<std::string> ignored, const std::vector<std::string>& kept,
                                                 const std::vector<GoneFile>& gone, const Folders& folders) {
  if (gone.empty() || ignored.empty()) return std::set<std::string>();
  std::vector<std::string> old_paths;
  std::ranges::transform(gone, std::back_inserter(old_paths), &GoneFile::path);
  if (const std::set<std::string> old_caches = SMITH_TRY(ignored_among(old_paths, {}, "")); old_caches.empty()) {
    const std::set<std::string> caches = SMITH_TRY(ignored_among({ignored.begin(), ignored.end()}, {}, ""));
    std::erase_if(ignored, [&](const std::string& path) { return caches.contains(path); });
  }
  return moved_among(ignored, kept, gone, folders);
}

}  // namespace

Result<Sifted> sift_ignored(const std::vector<std::string>& paths, const Folders& folders, const Request& request) {
  std::vector<std::string> old_paths;
  std::vector<std::string> new_paths;
  for (const std::string& path : paths)
    (changed_ns(folders.base_of(path) / path) != 0 ? old_paths : new_paths).push_back(path);
  const std::string rules = rules_in(folders.store, kIgnoreRules);
  std::set<std::string> ignored = SMITH_TRY(ignored_among(old_paths, {base_tree(folders), view_tree(folders)}, rules));
  const std::set<std::string> matched = ignored;
  if (!ignored.empty()) {
    const std::set<std::string> tracked = SMITH_TRY(tracked_files(folders, request));
    std::erase_if(ignored, [&](const std::string& path) { return tracked.contains(path); });
  }
  // The rules of the enclosing work tree apply only to new files. Its index may be unreadable, so an existing file that
  // they match could be a tracked one.
  const std::string all_rules = rules + rules_in(folders.store, kOuterRules);
  std::set<std::string> ignored_new = SMITH_TRY(ignored_among(new_paths, {view_tree(folders)}, all_rules));
  std::vector<GoneFile> gone;
  for (const std::string& path : old_paths) {
    if (!ignored.contains(path) && changed_ns(folders.view / path) == 0) gone.push_back({path, matched.contains(path)});
  }
  std::erase_if(new_paths, [&](const std::string& path) { return ignored_new.contains(path); });
  const std::set<std::string> moved = SMITH_TRY(moved_into_ignored(ignored_new, new_paths, gone, folders));
  std::erase_if(ignored_new, [&](const std::string& path) { return moved.contains(path); });
  ignored.merge(ignored_new);

  const std::set<std::string> caches = SMITH_TRY(ignored_among({ignored.begin(), ignored.end()}, {}, ""));
  Sifted sifted;
  for (const std::string& path : paths) {
    if (!caches.contains(path)) (ignored.contains(path) ? sifted.ignored : sifted.kept).push_back(path);
  }
  return sifted;
}

Result<IgnoredFolders> find_ignored_folders(const Folders& folders, const Request& request) {
  // Asking about a file in it covers the rules `data/` and `data/*` alike.
  const auto new_file_in = [](const std::string& encoded) { return decode_path(encoded) + "/any-new-file"; };
  std::vector<std::string> questions;
  std::ranges::transform(request.folders, std::back_inserter(questions), new_file_in);
  const std::string rules = rules_in(folders.store, kIgnoreRules) + rules_in(folders.store, kOuterRules);
  const std::set<std::string> ignored = SMITH_TRY(ignored_among(questions, {base_tree(folders)}, rules));
  IgnoredFolders found;
  if (ignored.empty()) return found;

  std::set<std::string> own = SMITH_TRY(tracked_files(folders, request));
  const std::vector<std::string> unignored = SMITH_TRY(unignored_files(folders));
  own.insert(unignored.begin(), unignored.end());
  for (const std::string& folder : request.folders) {
    const auto holds_it = [&](const std::string& outer) { return folder.starts_with(outer + "/"); };
    if (!ignored.contains(new_file_in(folder)) || std::ranges::any_of(found.folders, holds_it)) continue;
    const std::string start = decode_path(folder) + "/";
    std::vector<std::string> inside;
    for (auto at = own.lower_bound(start); at != own.end() && at->starts_with(start); ++at) {
      inside.push_back(encode_path(*at));
    }
    if (inside.size() > kMaxProjectFilesInIgnored) continue;
    found.folders.push_back(folder);
    found.project_files.insert(found.project_files.end(), inside.begin(), inside.end());
  }
  return found;
}

Result<std::vector<std::string>> unignored_files(const Folders& folders) {
  const PrivateGit git = SMITH_TRY(PrivateGit::make());
  SMITH_TRY(git.put("info/exclude", std::string(kCaches) + rules_in(folders.store, kIgnoreRules) +
                                        rules_in(folders.store, kOuterRules)));
  std::vector<std::string> files;
  for (std::vector<std::string> trees = {""}; !trees.empty();) {
    const std::string tree = std::move(trees.back());
    trees.pop_back();
    const std::string listed = SMITH_TRY(git.run({"ls-files", "-oz", "--exclude-standard"}, "", folders.base / tree));
    // Git lists a repository inside another as a folder.
    for (const std::string_view path : split(listed, '\0')) {
      if (!path.empty()) (path.ends_with('/') ? trees : files).push_back(tree + std::string(path));
    }
  }
  return files;
}

}  // namespace smith::workspace::diff
