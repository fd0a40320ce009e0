#include "workspace/view/tree_folders.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file_lock.h"
#include "base/random.h"
#include "workspace/diff/version.h"

namespace smith::workspace {
namespace {

/// A file and not the folder itself, since only a file's lock is seen by the other machines that share a home.
constexpr const char* kTreeLockName = "lock";

fs::path trees_parent() { return scratch_folder() / "workspaces"; }

/// SMITH_SCRATCH may name a folder that all users write in, where another could have put ours first.
Result<> claim_scratch() {
  const fs::path folder = scratch_folder();
  if (folder == cache_folder()) return {};
  SMITH_TRY(make_folders(folder.parent_path()).context("SMITH_SCRATCH"));
  if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST)
    return fail_errno("SMITH_SCRATCH: cannot make {}", folder.string());
  struct stat status{};
  if (::lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::geteuid() &&
      (status.st_mode & 022) == 0) {
    return {};
  }
  return fail(Cause::system, "SMITH_SCRATCH: {} is not a folder that only you can write in", folder.string());
}

/// Gives an empty descriptor if the folder is in use, or if its file system has no locks.
Fd try_lock_tree(const fs::path& folder) {
  return try_lock(folder / kTreeLockName).value_or(std::nullopt).value_or(Fd());
}

/// Keeps a new folder from being taken for abandoned before it has been locked. It is held only briefly.
Result<Fd> lock_all_trees(LockOptions options) {
  return wait_for_lock(scratch_folder() / "workspaces.lock", Deadline(), options);
}

}  // namespace

fs::path scratch_folder() {
  const std::string given = environment("SMITH_SCRATCH").value_or("");
  std::error_code error;
  return given.empty() ? cache_folder() : fs::absolute(given, error) / fmt::format("smith-{}", ::geteuid());
}

Result<jail::TreeFolder> new_tree_folder() {
  SMITH_TRY(claim_scratch());
  const fs::path parent = trees_parent();
  SMITH_TRY(make_folders(parent));
  // A file system with no locks still holds workspaces. Nothing there can be shown dead, so nothing is cleared.
  const Result<Fd> making = lock_all_trees({.shared = true});
  std::error_code error;
  const fs::path folder = fs::canonical(parent, error) / random_hex(6);
  if (error || ::mkdir(folder.c_str(), 0700) != 0) return fail_errno("cannot make a folder in {}", parent.string());
  return jail::TreeFolder{folder, try_lock_tree(folder)};
}

Result<size_t> clear_dead_workspaces() {
  std::error_code error;
  if (!fs::exists(trees_parent(), error)) return 0;
  SMITH_TRY(claim_scratch());
  std::vector<fs::path> dead;
  {
    const Fd judging = SMITH_TRY(lock_all_trees({}));
    const std::vector<diff::Entry> entries = SMITH_TRY(diff::list_folder(trees_parent()));
    for (const diff::Entry& entry : entries) {
      const fs::path folder = trees_parent() / entry.name;
      if (entry.is_folder && try_lock_tree(folder)) dead.push_back(folder);
    }
  }
  for (const fs::path& folder : dead) {
    remove_tree(folder);
    if (fs::exists(folder, error)) return fail(Cause::system, "cannot remove {}", folder.string());
  }
  return dead.size();
}

}  // namespace smith::workspace
