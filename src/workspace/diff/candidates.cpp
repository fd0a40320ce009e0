#include "workspace/diff/candidates.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <set>

#include "workspace/diff/changes.h"
#include "workspace/diff/version.h"

namespace smith::workspace::diff {
namespace {

/// All zeros where there is nothing.
struct stat status_of(const fs::path& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 ? status : (struct stat){};
}

bool is_leaf(const struct stat& status) { return S_ISREG(status.st_mode) || S_ISLNK(status.st_mode); }

bool holds_build(const fs::path& folder) {
  return is_build_folder([&](const char* name) { return status_of(folder / name).st_mode != 0; });
}

class CandidateFinder {
 public:
  CandidateFinder(const Folders& folders, const Request& request) : folders_(folders), made_ns_(request.made_ns) {
    for (const std::string& path : request.excluded) excluded_.insert(decode_path(path));
  }

  /// Which of the two trees have a folder at a path, and whether the workspace's folder may have replaced the base's.
  struct Sides {
    bool in_base = true;
    bool in_view = true;
    bool replaced = false;
  };

  void visit(const std::string& folder, Sides sides) {
    for (const std::string& name : names_in(folder, sides)) {
      const std::string path = below(folder, name);
      if (!is_patchable(name) || name == "__pycache__") continue;
      const struct stat old = sides.in_base ? status_of(folders_.base / path) : (struct stat){};
      const struct stat now = sides.in_view ? status_of(folders_.view / path) : (struct stat){};
      if (excluded_.contains(path)) {
        if (now.st_mode != 0) found.excluded.push_back(path);
        continue;
      }
      // A folder that the user already had never counts as a new build folder, or the edits in it would be lost.
      if (S_ISDIR(old.st_mode) && holds_build(folders_.base / path)) continue;
      if (old.st_mode == 0 && S_ISDIR(now.st_mode) && holds_build(folders_.view / path)) continue;
      if ((is_leaf(old) || is_leaf(now)) && (is_overlay() || sides.replaced || differs(old, now)) &&
          !folders_.updated.contains(path))
        found.paths.push_back(path);
      if (S_ISDIR(old.st_mode) || S_ISDIR(now.st_mode)) {
        visit(path, {S_ISDIR(old.st_mode), S_ISDIR(now.st_mode), sides.replaced || is_replaced(path, now)});
      }
    }
  }

  /// The layers say nothing about these, since a workspace gets its updates as if they were edits.
  void add_updated() {
    for (const std::string& path : folders_.updated) {
      fs::path above = path;
      while (!above.empty() && !excluded_.contains(above)) above = above.parent_path();
      if (above.empty() && is_patchable(path)) found.paths.push_back(path);
    }
  }

  Candidates found;

 private:
  [[nodiscard]] bool is_overlay() const { return !folders_.upper.empty(); }

  [[nodiscard]] std::set<std::string> names_in(const std::string& folder, Sides sides) const {
    std::set<std::string> names;
    const auto add = [&](const fs::path& tree) {
      for (Entry& entry : list_folder(tree / folder).value_or(std::vector<Entry>()))
        names.insert(std::move(entry.name));
    };
    if (sides.in_view) add(is_overlay() ? folders_.upper : folders_.view);
    if (sides.in_base && (!is_overlay() || sides.replaced)) add(folders_.base);
    return names;
  }

  /// A program can set a file's modification time back, but not the time of its last change.
  [[nodiscard]] bool differs(const struct stat& old, const struct stat& now) const {
    if (old.st_mode != now.st_mode || old.st_size != now.st_size || in_nanoseconds(now.st_ctim) > made_ns_) return true;
    return S_ISREG(now.st_mode) && in_nanoseconds(old.st_mtim) != in_nanoseconds(now.st_mtim);
  }

  /// In a copy, the files of a folder that was moved here keep their times.
  [[nodiscard]] bool is_replaced(const std::string& path, const struct stat& now) const {
    if (!S_ISDIR(now.st_mode)) return true;
    if (!is_overlay()) return in_nanoseconds(now.st_ctim) > made_ns_;
    char value = 0;
    return ::lgetxattr((folders_.upper / path).c_str(), kOpaqueAttribute, &value, 1) == 1 && value == 'y';
  }

  const Folders& folders_;
  int64_t made_ns_;
  std::set<std::string> excluded_;
};

}  // namespace

bool is_build_folder(const std::function<bool(const char*)>& has) {
  const bool is_marked = (has("CMakeCache.txt") && has("CMakeFiles")) || has(".rustc_info.json") || has("maven-status");
  return is_marked && !has("CMakeLists.txt");
}

Candidates find_candidates(const Folders& folders, const Request& request) {
  CandidateFinder finder(folders, request);
  finder.visit("", {});
  finder.add_updated();
  if (folders.large_upper.empty()) return std::move(finder.found);

  const Folders of_large_parts{folders.view, folders.store, folders.base, folders.large_upper, {}, folders.updated};
  CandidateFinder large_finder(of_large_parts, request);
  large_finder.found = std::move(finder.found);
  large_finder.visit("", {});
  return std::move(large_finder.found);
}

int64_t changed_ns(const fs::path& path) { return in_nanoseconds(status_of(path).st_ctim); }

}  // namespace smith::workspace::diff
