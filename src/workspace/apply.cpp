#include "workspace/apply.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/text.h"
#include "workspace/jailed.h"
#include "workspace/project.h"
#include "workspace/transaction.h"
#include "workspace/tree_folders.h"

namespace smith::workspace {
namespace {

/// The files as they are now, if that is as they were.
Result<Versions> read_unchanged(const fs::path& root, const std::vector<diff::ChangedFile>& files) {
  Versions versions;
  std::vector<std::string> changed;
  for (const diff::ChangedFile& file : files) {
    const std::string path = diff::decode_path(file.path);
    if (!diff::is_patchable(path)) return fail(Cause::input, "a patch may not write to {}", file.path);
    versions[path] = SMITH_TRY(diff::read_version(root, path, diff::kMaxFileBytes));
    if (file.overtaken || diff::fingerprint(versions[path]) != file.before) changed.push_back(file.path);
  }
  if (changed.empty()) return versions;
  return fail(Cause::input, "{} changed after the run began", first_bytes(join(changed, ", "), 1000));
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
  for (const auto& [path, version] : before) {
    diff::Version now = SMITH_TRY(diff::read_version(stage.path(), path, diff::kMaxFileBytes));
    if (now != version) after[path] = std::move(now);
  }
  return after;
}

Result<> keep_originals(const Versions& before, const fs::path& folder) {
  for (const auto& [path, version] : before) {
    if (version.kind == diff::Kind::absent) continue;
    // Private, since the files may have been.
    if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) return fail_errno("cannot make {}", folder.string());
    SMITH_TRY(diff::write_version(folder, path, version).context(folder.string()));
  }
  return {};
}

/// Of two runs that apply at once, the second must see the files as the first left them. A file system that has no
/// locks goes without.
Result<Fd> wait_for_turn(const fs::path& root, const Deadline& deadline) {
  Fd folder(::open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const Deadline patience = deadline.within(Seconds(60));
  while (::flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    SMITH_TRY(patience.sleep(Seconds(0.02)).context("another program has locked " + root.string()));
  }
  return folder;
}

}  // namespace

Result<> apply_to_tree(const fs::path& root, const std::string& patch, const std::vector<diff::ChangedFile>& files,
                       const fs::path& originals, const Deadline& deadline) {
  std::error_code error;
  if (!fs::is_directory(root, error)) return fail(Cause::input, "the repository is no longer at {}", root.string());
  const Fd turn = SMITH_TRY(wait_for_turn(root, deadline));
  const Versions before = SMITH_TRY(read_unchanged(root, files));
  const Versions after = SMITH_TRY(patched(before, patch, deadline));
  SMITH_TRY(keep_originals(before, originals));
  // Again, since the jail took a while and an editor may be saving.
  SMITH_TRY(read_unchanged(root, files));
  return replace_files(root, after);
}

}  // namespace smith::workspace
