#include "workspace/snapshot/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "workspace/diff/version.h"
#include "workspace/snapshot/copy.h"

namespace smith::workspace {
namespace {

class SnapshotTaker {
 public:
  SnapshotTaker(const fs::path& root, const fs::path& to, const SnapshotPlan& plan, const Deadline& deadline)
      : root_(root), to_(to), plan_(plan), deadline_(deadline) {
    skipped_.insert(plan.survey.secrets.begin(), plan.survey.secrets.end());
    skipped_.insert(plan.large.files.begin(), plan.large.files.end());
    if (plan.is_for_copies) skipped_.insert(plan.survey.installed.begin(), plan.survey.installed.end());
    for (const std::string& file : plan.large.project_files) {
      for (fs::path at = file; !at.empty(); at = at.parent_path()) wanted_in_large_.insert(at);
    }
  }

  /// Properties that a folder passes on to everything below it.
  struct Within {
    bool large = false;
    bool installed = false;
  };

  Result<> copy_folder(const std::string& folder, Within within) {
    SMITH_TRY(deadline_.check());
    struct stat status{};
    if (::lstat((root_ / folder).c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return {};
    const Result<std::vector<diff::Entry>> entries = diff::list_folder(root_ / folder);
    if (!entries) return entries.error().code == ENOENT ? Result<>() : fail(entries.error());
    SMITH_TRY(make_folders(to_ / folder));
    within.large = within.large || std::ranges::count(plan_.large.folders, folder) > 0;
    within.installed = within.installed || std::ranges::count(plan_.survey.installed, folder) > 0;
    for (const diff::Entry& entry : *entries) SMITH_TRY(copy_child(diff::below(folder, entry.name), entry, within));
    ::chmod((to_ / folder).c_str(), (status.st_mode & 0777) | S_IRWXU);
    ::utimensat(AT_FDCWD, (to_ / folder).c_str(), std::array{status.st_atim, status.st_mtim}.data(), 0);
    return {};
  }

  SnapshotFindings findings;

 private:
  Result<> copy_child(const std::string& path, const diff::Entry& entry, Within within) {
    if (skipped_.contains(path) || (within.large && !wanted_in_large_.contains(path))) return {};
    if (entry.name == ".git" && !within.installed) return {};
    if (entry.name == "__pycache__" && plan_.is_for_copies) return {};
    if (!entry.is_folder) SMITH_TRY(copy_entry(root_ / path, to_ / path, deadline_).context(path));
    // The copy is checked for secrets, not the original, which may still change. Installed packages are not checked
    // again: they hold public keys, and only the survey can tell those from secrets.
    if (!within.installed && plan_.is_secret(entry.is_folder ? root_ : to_, path, entry.is_folder)) {
      findings.secrets.push_back(path);
      return diff::write_version(to_, path, {});
    }
    if (entry.name == ".gitattributes") findings.attribute_files.push_back(path);
    return entry.is_folder ? copy_folder(path, within) : Result<>();
  }

  const fs::path& root_;
  const fs::path& to_;
  const SnapshotPlan& plan_;
  const Deadline& deadline_;
  std::set<std::string> skipped_;
  std::set<std::string> wanted_in_large_;
};

}  // namespace

Result<SnapshotFindings> take_snapshot(const fs::path& root, const fs::path& to, const SnapshotPlan& plan,
                                       const Deadline& deadline) {
  SnapshotTaker taker(root, to, plan, deadline);
  SMITH_TRY(taker.copy_folder("", {}).context("copying the repository"));
  if (plan.is_for_copies) {
    for (const std::string& path : plan.survey.installed) {
      SMITH_TRY(diff::write_version(to, path, {diff::Kind::link, root / path}));
    }
  }
  SMITH_TRY(write_added(plan.survey, to));
  return std::move(taker.findings);
}

}  // namespace smith::workspace
