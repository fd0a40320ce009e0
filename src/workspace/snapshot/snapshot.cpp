#include "workspace/snapshot/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/parallel.h"
#include "workspace/diff/version.h"
#include "workspace/snapshot/copy.h"

namespace smith::workspace {
namespace {

uint64_t version_of(std::string path, const FileStamp& stamp) {
  const std::array numbers{stamp.size, stamp.modified_ns, stamp.changed_ns, static_cast<int64_t>(stamp.inode)};
  path.resize(path.size() + sizeof numbers);
  std::memcpy(&path[path.size() - sizeof numbers], numbers.data(), sizeof numbers);
  return std::hash<std::string>()(path);
}

/// Whether `copy` has the kind, mode, size and time that `copy_entry` gives to a copy of `original`.
bool looks_like_copy(const ScannedEntry& copy, const ScannedEntry& original) {
  return copy.mode == ((original.mode & (S_IFMT | 0777)) | S_IRUSR) && copy.stamp.size == original.stamp.size &&
         copy.stamp.modified_ns == original.stamp.modified_ns;
}

/// A folder to copy, with the properties that it passes on to everything below it.
struct SnapshotFolder {
  std::string path;
  bool is_large = false;
  bool is_installed = false;
};

/// Copies a tree one level of folders at a time, since the folders of a level can be copied side by side.
class SnapshotTaker {
 public:
  SnapshotTaker(TreeScan& tree, TreeScan& to, const SnapshotPlan& plan, const Deadline& deadline)
      : tree_(tree), copy_(to), to_(to.root()), plan_(plan), deadline_(deadline) {
    skipped_.insert(plan.survey.secrets.begin(), plan.survey.secrets.end());
    skipped_.insert(plan.large.files.begin(), plan.large.files.end());
    if (plan.is_for_copies) skipped_.insert(plan.survey.installed.begin(), plan.survey.installed.end());
    for (const std::string& file : plan.large.project_files) {
      for (fs::path at = file; !at.empty(); at = at.parent_path()) wanted_in_large_.insert(at);
    }
  }

  Result<SnapshotFindings> take() && {
    for (next_level_ = {{}}; !next_level_.empty();) {
      const std::vector<SnapshotFolder> level = std::exchange(next_level_, {});
      SMITH_TRY(for_each_in_parallel(level.size(), [&](size_t at) { return copy_folder(level[at]); }));
    }
    std::ranges::sort(findings_.versions);
    return std::move(findings_);
  }

 private:
  /// An entry of the user's that belongs in the snapshot.
  struct Wanted {
    const ScannedEntry* entry;
    std::string path;
    uint64_t version = 0;
    bool is_there = false;
  };

  Result<> copy_folder(const SnapshotFolder& folder) {
    SMITH_TRY(deadline_.check());
    const fs::path copy = to_ / folder.path;
    const Result<ScannedFolder>& original = tree_.list(folder.path);
    if (!original) {
      if (const int code = original.error().code; code != ENOENT && code != ENOTDIR) return fail(original.error());
      remove_tree(copy);
      return {};
    }
    std::vector<Wanted> wanted = wanted_in(folder, *original);
    const Result<ScannedFolder>& listed = copy_.list(folder.path);
    if (!listed) return fail(listed.error());
    const ScannedFolder& present = *listed;
    bool has_changed = SMITH_TRY(remove_outdated(copy, present, wanted));
    // A link may have taken the folder's place since it was scanned.
    if (std::error_code error; !std::ranges::all_of(wanted, &Wanted::is_there) &&
                               !fs::is_directory(fs::symlink_status(tree_.root() / folder.path, error))) {
      remove_tree(copy);
      return {};
    }
    for (const Wanted& each : wanted) {
      const bool is_changed = SMITH_TRY(copy_child(each, folder).context(each.path));
      has_changed = has_changed || is_changed;
    }

    const struct stat& status = original->status;
    const mode_t mode = (status.st_mode & 0777) | S_IRWXU;
    if ((present.status.st_mode & 07777) != mode) ::chmod(copy.c_str(), mode);
    if (has_changed || stamp_from(present.status).modified_ns != stamp_from(status).modified_ns)
      ::utimensat(AT_FDCWD, copy.c_str(), std::array{status.st_atim, status.st_mtim}.data(), 0);
    return {};
  }

  [[nodiscard]] std::vector<Wanted> wanted_in(const SnapshotFolder& folder, const ScannedFolder& original) const {
    std::vector<Wanted> wanted;
    for (const ScannedEntry& entry : original.entries) {
      std::string path = diff::below(folder.path, entry.name);
      if (!entry.is_folder() && !entry.is_file_or_link()) continue;
      if (skipped_.contains(path) || (folder.is_large && !wanted_in_large_.contains(path))) continue;
      if (entry.name == ".git" && !folder.is_installed) continue;
      if (entry.name == "__pycache__" && plan_.is_for_copies) continue;
      const uint64_t version = version_of(path, entry.stamp);
      wanted.push_back({&entry, std::move(path), version});
    }
    return wanted;
  }

  /// Marks what `folder` has of `wanted`, and removes all else from it. Returns whether it removed anything.
  Result<bool> remove_outdated(const fs::path& folder, const ScannedFolder& present,
                               std::vector<Wanted>& wanted) const {
    bool has_removed = false;
    auto match = wanted.begin();
    for (const ScannedEntry& copy : present.entries) {
      while (match != wanted.end() && match->entry->name < copy.name) ++match;
      if (match != wanted.end() && match->entry->name == copy.name && is_current(copy, *match)) {
        match->is_there = true;
        continue;
      }
      has_removed = true;
      remove_tree(folder / copy.name);
      if (std::error_code error; fs::exists(fs::symlink_status(folder / copy.name, error)))
        return fail(Cause::system, "cannot remove {}", (folder / copy.name).string());
    }
    return has_removed;
  }

  [[nodiscard]] bool is_current(const ScannedEntry& copy, const Wanted& wanted) const {
    if (wanted.entry->is_folder()) return copy.is_folder();
    return looks_like_copy(copy, *wanted.entry) && std::ranges::binary_search(plan_.earlier, wanted.version);
  }

  /// Returns whether it changed the copy of `parent`.
  Result<bool> copy_child(const Wanted& wanted, const SnapshotFolder& parent) {
    const ScannedEntry& entry = *wanted.entry;
    const std::string& path = wanted.path;
    if (!wanted.is_there) {
      SMITH_TRY(entry.is_folder() ? make_folders(to_ / path) : copy_entry(tree_.root() / path, to_ / path, deadline_));
    }
    // The copy is checked for secrets, not the original, which may still change. Installed packages are not checked
    // again: they hold public keys, and only the survey can tell those from secrets.
    const bool is_secret =
        !parent.is_installed && plan_.secrets.hides(entry.is_folder() ? tree_.root() : to_, path, entry.is_folder());
    if (is_secret) remove_tree(to_ / path);

    const std::scoped_lock lock(mutex_);
    if (is_secret) {
      findings_.secrets.push_back(path);
      return true;
    }
    if (plan_.secrets.is_told_to_reveal(path)) findings_.revealed.push_back(path);
    if (entry.name == ".gitattributes") findings_.attribute_files.push_back(path);
    if (entry.is_folder()) {
      next_level_.push_back({path, parent.is_large || std::ranges::count(plan_.large.folders, path) > 0,
                             parent.is_installed || std::ranges::count(plan_.survey.installed, path) > 0});
    } else {
      ++findings_.files;
      findings_.disk_bytes += entry.disk_bytes;
      if (entry.stamp.changed_ns != 0) findings_.versions.push_back(wanted.version);
    }
    return !wanted.is_there;
  }

  TreeScan& tree_;
  TreeScan& copy_;
  const fs::path& to_;
  const SnapshotPlan& plan_;
  const Deadline& deadline_;
  std::set<std::string> skipped_;
  std::set<std::string> wanted_in_large_;

  std::mutex mutex_;  ///< For the next two.
  std::vector<SnapshotFolder> next_level_;
  SnapshotFindings findings_;
};

}  // namespace

Result<SnapshotFindings> take_snapshot(TreeScan& tree, TreeScan& to, const SnapshotPlan& plan,
                                       const Deadline& deadline) {
  SnapshotFindings found = SMITH_TRY(SnapshotTaker(tree, to, plan, deadline).take().context("copying the repository"));
  if (plan.is_for_copies) {
    for (const std::string& path : plan.survey.installed) {
      SMITH_TRY(diff::write_version(to.root(), path, {diff::Kind::link, tree.root() / path}));
    }
  }
  SMITH_TRY(write_added(plan.survey, to.root()));
  return found;
}

}  // namespace smith::workspace
