#include "workspace/apply/apply.h"

#include <sys/stat.h>

#include "base/file_lock.h"
#include "base/text.h"
#include "workspace/apply/transaction.h"
#include "workspace/updates/stamps.h"
#include "workspace/view/jailed.h"
#include "workspace/view/project.h"
#include "workspace/view/tree_folders.h"

namespace smith::workspace {
namespace {

Result<Versions> read_present(const fs::path& root, const Edit& edit) {
  Versions versions;
  for (const auto& [path, version] : edit.before)
    versions[path] = SMITH_TRY(diff::read_version(root, path, diff::kMaxFileBytes));
  return versions;
}

/// It is in the tree so that renames work. It is named after the patch, so that a later call finds it.
fs::path staging_for(const fs::path& root, const std::string& patch) {
  return root / fmt::format("{}{}", kStagingPrefix, diff::hash_of(patch));
}

Result<> require_unchanged(const fs::path& root, const Versions& versions) {
  for (const auto& [path, version] : versions) {
    const diff::Version now = SMITH_TRY(diff::read_version(root, path, diff::kMaxFileBytes));
    if (now != version) return changed_since_run({diff::encode_path(path)});
  }
  return {};
}

Result<Versions> patched(const Versions& before, const std::string& patch, const Deadline& deadline) {
  jail::TreeFolder folder = SMITH_TRY(new_tree_folder());
  const jail::SharedTree stage = SMITH_TRY(jail::SharedTree::make_empty(std::move(folder), deadline));
  for (const auto& [path, version] : before) SMITH_TRY(diff::write_version(stage.path(), path, version));

  jail::Launch differ{.policy = command_policy({}), .tree = &stage};
  differ.policy.mounts.push_back({jail::Access::write, stage.path(), jail::kTestbed});
  SMITH_TRY(run_differ(std::move(differ), {"apply", jail::kTestbed}, patch, deadline));

  std::error_code error;
  for (fs::recursive_directory_iterator entry(stage.path(), error), end; entry != end; entry.increment(error)) {
    const std::string path = entry->path().lexically_relative(stage.path());
    if (!fs::is_directory(entry->symlink_status(error)) && !before.contains(path)) {
      return fail(Cause::input, "the patch now holds {}, which the run did not change", diff::encode_path(path));
    }
  }
  Versions after;
  for (const auto& [path, version] : before)
    after[path] = SMITH_TRY(diff::read_version(stage.path(), path, diff::kMaxFileBytes));
  return after;
}

Result<> keep_originals(const Versions& before, const fs::path& folder) {
  for (const auto& [path, version] : before) {
    if (version.kind == diff::Kind::absent) continue;
    // The folder is private, because the original files may have been.
    if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) return fail_errno("cannot make {}", folder.string());
    SMITH_TRY(diff::write_version(folder, path, version).context(folder.string()));
  }
  return {};
}

/// When two runs apply at once, the second must see the files as the first left them. If the folder cannot be locked,
/// as on NFS, the patch is applied without a lock.
Result<Fd> lock_tree(const fs::path& root, const Deadline& deadline) {
  Result<Fd> lock = wait_for_lock(root, deadline.within(Seconds(60)), {LockTarget::folder});
  if (!lock && lock.error().cause == Cause::system) return Fd();
  return lock;
}

}  // namespace

tl::unexpected<Error> changed_since_run(const std::vector<std::string>& paths) {
  return fail(Cause::input, "{} changed after the run began", first_bytes(join(paths, ", "), 1000));
}

Edit Edit::only(const std::vector<std::string>& paths) const {
  Edit part;
  for (const std::string& encoded : paths) {
    const std::string path = diff::decode_path(encoded);
    if (!before.contains(path)) continue;
    part.before[path] = before.at(path);
    part.after[path] = after.at(path);
  }
  return part;
}

Result<Edit> read_edit(diff::Files before, const std::string& patch, const Deadline& deadline) {
  for (const auto& [path, version] : before) {
    if (!diff::is_patchable(path)) return fail(Cause::input, "a patch may not write to {}", diff::encode_path(path));
  }
  if (before.empty() && patch.empty()) return Edit();
  Versions after = SMITH_TRY(patched(before, patch, deadline));
  return Edit{std::move(before), std::move(after)};
}

void remove_staging(const fs::path& root, const std::string& patch, const Deadline& deadline) {
  const fs::path staging = staging_for(root, patch);
  if (std::error_code error; !fs::is_directory(fs::symlink_status(staging, error))) return;
  if (const Result<Fd> lock = lock_tree(root, deadline)) remove_tree(staging);
}

Result<Applied> apply_to_tree(const fs::path& root, const Edit& edit, const std::string& patch,
                              const fs::path& originals, const Deadline& deadline) {
  std::error_code error;
  if (!fs::is_directory(root, error)) return fail(Cause::input, "the repository is no longer at {}", root.string());
  const Fd lock = SMITH_TRY(lock_tree(root, deadline));
  const Versions present = SMITH_TRY(read_present(root, edit));
  const Versions& before = edit.before;
  const Versions& after = edit.after;

  Applied applied;
  Versions replaced;
  Versions wanted;
  bool has_begun = false;
  for (const auto& [path, version] : present) {
    if (version == after.at(path)) {
      has_begun |= version != before.at(path);
      // The folders that this deletion has emptied may still be there.
      if (version.kind == diff::Kind::absent) wanted[path] = replaced[path] = version;
    } else if (version == before.at(path)) {
      replaced[path] = version;
      wanted[path] = after.at(path);
    } else {
      applied.skipped.push_back(diff::encode_path(path));
    }
  }
  const fs::path staging = staging_for(root, patch);
  const bool was_killed = fs::is_directory(fs::symlink_status(staging, error));
  if (!applied.skipped.empty() && !(was_killed && has_begun)) {
    if (was_killed) remove_tree(staging);
    return changed_since_run(applied.skipped);
  }
  applied.already = has_begun && present == after && !was_killed;
  if (applied.already) return applied;

  if (!originals.empty()) SMITH_TRY(keep_originals(replaced, originals));
  // The files are compared once more at the last moment, since all this took a while and an editor may be saving.
  SMITH_TRY(replace_files(root, wanted, staging, [&] { return require_unchanged(root, replaced); }));
  return applied;
}

}  // namespace smith::workspace
