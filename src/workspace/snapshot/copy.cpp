#include "workspace/snapshot/copy.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>
#include <set>

#include "base/copy_data.h"
#include "base/fd.h"
#include "base/parallel.h"
#include "workspace/diff/version.h"

namespace smith::workspace {
namespace {

Stamps::mapped_type stamp_of(const fs::path& path) {
  struct stat status{};
  ::lstat(path.c_str(), &status);
  return {status.st_ino, diff::in_nanoseconds(status.st_ctim)};
}

struct Copier {
  const fs::path& from;
  const fs::path& to;
  Stamps& stamps;
  const Deadline& deadline;
  std::vector<Stamps::iterator> missing;

  /// Makes the folders, and notes the files that they lack.
  Result<> copy_folder(const std::string& folder) {
    SMITH_TRY(deadline.check());
    SMITH_TRY(make_folders(to / folder));
    const std::vector<diff::Entry> entries = SMITH_TRY(diff::list_folder(from / folder));
    const std::set<std::string> kept = SMITH_TRY(remove_touched(folder));
    for (const diff::Entry& entry : entries) {
      const std::string path = diff::below(folder, entry.name);
      if (entry.name == "__pycache__") continue;
      if (entry.is_folder) {
        stamps[path] = {};
        SMITH_TRY(copy_folder(path));
      } else if (!kept.contains(path)) {
        missing.push_back(stamps.insert_or_assign(path, Stamps::mapped_type()).first);
      }
    }
    return {};
  }

  Result<> copy_all() {
    SMITH_TRY(copy_folder(""));
    return for_each_in_parallel(missing.size(), [this](size_t at) -> Result<> {
      auto& [path, stamp] = *missing[at];
      SMITH_TRY(deadline.check());
      SMITH_TRY(copy_entry(from / path, to / path, deadline).context(path));
      stamp = stamp_of(to / path);
      return {};
    });
  }

  /// Removes what is new or changed in `folder`, and returns the other paths. A subfolder has an empty stamp, since its
  /// files are checked one by one.
  [[nodiscard]] Result<std::set<std::string>> remove_touched(const std::string& folder) const {
    ::chmod((to / folder).c_str(), 0755);
    const std::vector<diff::Entry> entries = SMITH_TRY(diff::list_folder(to / folder));
    std::set<std::string> kept;
    for (const diff::Entry& entry : entries) {
      const std::string path = diff::below(folder, entry.name);
      const auto stamp = stamps.find(path);
      if (stamp != stamps.end() && stamp->second == (entry.is_folder ? Stamps::mapped_type() : stamp_of(to / path))) {
        kept.insert(path);
        continue;
      }
      remove_tree(to / path);
      if (stamp_of(to / path).first != 0) return fail(Cause::system, "cannot remove {}", path);
    }
    return kept;
  }
};

/// Makes the folders above `path` in the upper layer. Their modes cover the lower ones'. Gives false if one of them is
/// already whited out.
bool make_upper_parents(const fs::path& root, const fs::path& upper, const std::string& path) {
  fs::path folder;
  for (const fs::path& name : fs::path(path).parent_path()) {
    folder /= name;
    struct stat status{};
    if (::lstat((upper / folder).c_str(), &status) == 0) {
      if (!S_ISDIR(status.st_mode)) return false;
    } else if (::lstat((root / folder).c_str(), &status) == 0 && ::mkdir((upper / folder).c_str(), 0700) == 0) {
      ::chmod((upper / folder).c_str(), (status.st_mode & 0777) | S_IRWXU);
    }
  }
  return true;
}

}  // namespace

Result<> copy_entry(const fs::path& from, const fs::path& to, const Deadline& deadline) {
  struct stat status{};
  if (::lstat(from.c_str(), &status) != 0) return {};
  if (S_ISLNK(status.st_mode)) {
    std::error_code error;
    fs::copy_symlink(from, to, error);
    ::utimensat(AT_FDCWD, to.c_str(), std::array{status.st_atim, status.st_mtim}.data(), AT_SYMLINK_NOFOLLOW);
    if (error == std::errc::no_such_file_or_directory) return {};
    return error ? Result<>(fail(Cause::system, "cannot copy it: {}", error.message())) : Result<>();
  }
  if (!S_ISREG(status.st_mode)) return {};
  const Fd source(::open(from.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (!source && (errno == EACCES || errno == ENOENT)) return {};
  if (!source) return fail_errno("cannot read it");
  const Fd copy(::open(to.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0600));
  if (!copy) return fail_errno("cannot copy it");
  SMITH_TRY(copy_data(source.get(), copy.get(), status, deadline));
  // A build system compares times, and would otherwise make everything again.
  ::futimens(copy.get(), std::array{status.st_atim, status.st_mtim}.data());
  ::fchmod(copy.get(), (status.st_mode & 0777) | S_IRUSR);
  return {};
}

Result<> write_added(const Survey& survey, const fs::path& tree) {
  for (const auto& [path, bytes] : survey.added) SMITH_TRY(diff::write_version(tree, path, {diff::Kind::file, bytes}));
  return {};
}

Result<> white_out(const fs::path& root, const fs::path& upper, const std::string& path) {
  if (!make_upper_parents(root, upper, path)) return {};
  if (::mknod((upper / path).c_str(), S_IFCHR, 0) != 0) return fail_errno("cannot hide {} in an overlay", path);
  return {};
}

Result<> make_opaque(const fs::path& folder) {
  SMITH_TRY(make_folders(folder));
  if (::setxattr(folder.c_str(), diff::kOpaqueAttribute, "y", 1, 0) != 0) {
    return fail_errno("cannot hide {} in an overlay", folder.filename().string());
  }
  return {};
}

Result<> move_folder(const fs::path& from, const fs::path& to) {
  ::chmod(from.c_str(), 0755);  // A folder that moves must be writable.
  if (::rename(from.c_str(), to.c_str()) != 0) return fail_errno("cannot move {}", from.string());
  return {};
}

Result<> write_mask(const fs::path& root, const Survey& survey, const fs::path& upper) {
  SMITH_TRY(make_folders(upper));
  for (const std::string& entry : survey.git_entries) {
    if (!survey.added.contains(entry + "/HEAD")) {
      SMITH_TRY(white_out(root, upper, entry));
      continue;
    }
    make_upper_parents(root, upper, entry);
    SMITH_TRY(make_opaque(upper / entry));
  }
  SMITH_TRY(write_added(survey, upper));
  for (const std::string& secret : survey.secrets) {
    const auto is_above = [&](const std::string& entry) { return is_within(secret, entry); };
    if (std::ranges::none_of(survey.git_entries, is_above)) SMITH_TRY(white_out(root, upper, secret));
  }
  return {};
}

Result<> copy_tree(const fs::path& from, const fs::path& to, Stamps& stamps, const Deadline& deadline) {
  return Copier{from, to, stamps, deadline}.copy_all().context("copying the repository");
}

}  // namespace smith::workspace
