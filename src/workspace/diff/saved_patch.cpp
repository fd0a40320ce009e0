#include "workspace/diff/saved_patch.h"

#include <map>

#include "base/quoted_name.h"
#include "base/text.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/patch.h"
#include "workspace/diff/private_git.h"
#include "workspace/diff/set_up.h"

namespace smith::workspace::diff {
namespace {

/// What a patch expects at a path.
struct Expected {
  bool exists = true;
  std::string blob;  ///< The start of its id. A patch does not give it for a file that only moves or changes its mode.
};

/// A line of content starts with a sign or a space, and a line of binary data has no space, so neither can be mistaken
/// for a header.
std::map<std::string, Expected> expectations_of(std::string_view patch) {
  std::map<std::string, Expected> files;
  std::string path;
  Expected expected;
  // A file that turns into a link is removed and then made, and the first of the two counts.
  const auto finish = [&] {
    if (is_patchable(path)) files.emplace(path, expected);
  };
  for (std::string_view line : split(patch, '\n')) {
    const auto take = [&](std::string_view start) {
      const bool starts = line.starts_with(start);
      if (starts) line.remove_prefix(start.size());
      return starts;
    };
    if (take("diff --git ")) {
      finish();
      // The two names are equally long, unless the file is renamed.
      path = unquoted_name(line.substr(0, line.size() / 2)).erase(0, 2);
      expected = {};
    } else if (take("rename from ")) {
      path = unquoted_name(line);
    } else if (take("rename to ")) {
      if (const std::string target = unquoted_name(line); is_patchable(target)) files.emplace(target, Expected{false});
    } else if (take("new file mode ")) {
      expected.exists = false;
    } else if (take("index ")) {
      expected.blob = line.substr(0, line.find('.'));
    }
  }
  finish();
  return files;
}

Result<bool> is_as_expected(const PrivateGit& git, const fs::path& tree, const std::string& path,
                            const Expected& expected) {
  const Result<Version> version = read_version(tree, path, kMaxFileBytes);
  if (!version || (version->kind != Kind::absent) != expected.exists) return false;
  if (!expected.exists) return true;
  const std::string blob = SMITH_TRY(git.blob_id(version->bytes));
  return blob.starts_with(expected.blob);
}

/// Undoes the set-up's changes to `paths`, and applies the patch. A file that ends up as the set-up left it keeps its
/// modification time. Otherwise Make would repeat the set-up's steps, this time with no network.
Result<> apply_over_set_up(const Folders& folders, const std::set<std::string>& paths, std::string_view patch) {
  struct Left {
    std::string path;
    std::string print;
    fs::file_time_type time;
  };
  std::vector<Left> taken_back;
  std::error_code error;
  for (const std::string& path : paths) {
    const Result<Version> users = read_version(patch_base(folders, path), path, kMaxFileBytes);
    const Result<Version> left = read_version(folders.view, path, kMaxFileBytes);
    if (!users || !left || *users == *left) continue;
    if (left->kind != Kind::absent && left->kind != Kind::link) {
      taken_back.push_back({path, fingerprint(*left), fs::last_write_time(folders.view / path, error)});
    }
    SMITH_TRY(write_version(folders.view, path, *users));
  }
  if (!patch.empty()) SMITH_TRY(apply_patch(folders.view, patch));
  for (const Left& left : taken_back) {
    const Result<Version> now = read_version(folders.view, left.path, kMaxFileBytes);
    if (now && fingerprint(*now) == left.print) fs::last_write_time(folders.view / left.path, left.time, error);
  }
  return {};
}

}  // namespace

Result<> apply_to_workspace(const Folders& folders, std::string_view patch) {
  if (!is_set_up(folders.store)) return apply_patch(folders.view, patch);
  std::set<std::string> paths = set_up_files(folders.store);
  for (const auto& [path, expected] : expectations_of(patch)) paths.insert(path);
  return apply_over_set_up(folders, paths, patch);
}

Result<> restore_saved(const Folders& folders, std::string_view patch) {
  if (!is_set_up(folders.store)) return apply_patch(folders.view, patch);
  const PrivateGit git = SMITH_TRY(PrivateGit::make());
  std::set<std::string> paths;
  for (const auto& [path, expected] : expectations_of(patch)) {
    const bool fits_users = SMITH_TRY(is_as_expected(git, patch_base(folders, path), path, expected));
    if (fits_users) paths.insert(path);
  }
  return apply_over_set_up(folders, paths, patch);
}

Result<std::vector<std::string>> find_outdated(const Folders& folders, std::string_view patch) {
  const PrivateGit git = SMITH_TRY(PrivateGit::make());
  std::vector<std::string> outdated;
  for (const auto& [path, expected] : expectations_of(patch)) {
    bool fits = SMITH_TRY(is_as_expected(git, folders.view, path, expected));
    if (!fits && is_set_up(folders.store))
      fits = SMITH_TRY(is_as_expected(git, patch_base(folders, path), path, expected));
    if (!fits) outdated.push_back(path);
  }
  return outdated;
}

std::set<std::string> moved_folders(std::string_view patch) {
  constexpr std::string_view kFrom = "rename from ";
  constexpr std::string_view kTo = "rename to ";
  std::set<std::string> folders;
  fs::path from;
  for (const std::string_view line : split(patch, '\n')) {
    if (line.starts_with(kFrom)) from = unquoted_name(line.substr(kFrom.size()));
    if (!line.starts_with(kTo)) continue;
    fs::path to = unquoted_name(line.substr(kTo.size()));
    while (from.has_filename() && from.filename() == to.filename()) {
      from = from.parent_path();
      to = to.parent_path();
    }
    if (!from.empty() && !is_within(to, from)) folders.insert(from);
  }
  return folders;
}

}  // namespace smith::workspace::diff
