#include "workspace/apply/transaction.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <functional>
#include <ranges>
#include <set>

#include "base/fd.h"

namespace smith::workspace {
namespace {

class Transaction {
 public:
  Transaction(const fs::path& root, const fs::path& staging) : root_(root), staging_(staging) {}

  Result<> run(const Versions& versions, const std::function<Result<>()>& confirm) {
    SMITH_TRY(make_staging());
    Result<> done = change(versions, confirm);
    if (!done && !undo()) {
      return fail(Cause::system, "{}; undoing failed too, so some files have the patch. Apply it again to finish",
                  done.error().message);
    }
    if (done) {
      for (const auto& [path, version] : versions) remove_empty_parents(path);
    }
    remove_tree(staging_);
    return done;
  }

 private:
  /// A staging folder that a killed process left is emptied but kept, to show that the patch is only partly applied.
  [[nodiscard]] Result<> make_staging() const {
    std::error_code error;
    if (!fs::is_directory(fs::symlink_status(staging_, error)) && ::mkdir(staging_.c_str(), 0700) != 0)
      return fail_errno("cannot write in {}", root_.string());
    for (const char* name : {"new", "old"}) remove_tree(staging_ / name);
    ignore(diff::write_version(staging_, ".gitignore", {diff::Kind::file, "*\n"}));
    return {};
  }

  Result<> change(const Versions& versions, const std::function<Result<>()>& confirm) {
    for (const auto& [path, version] : versions) SMITH_TRY(draft(path, version).context(path));
    SMITH_TRY(make_folders(staging_ / "old"));
    SMITH_TRY(confirm());
    // Deletions come last, so that a file which is being moved is always under one of its two names.
    for (const std::string& path : deletions_in_the_way(versions)) SMITH_TRY(put_aside(path).context(path));
    for (const auto& [path, version] : versions) {
      if (version.kind != diff::Kind::absent) SMITH_TRY(install(path).context(path));
    }
    for (const auto& [path, version] : versions) {
      if (version.kind == diff::Kind::absent) SMITH_TRY(put_aside(path).context(path));
    }
    return {};
  }

  /// The files that a new folder replaces, and the files in a folder that a new file replaces.
  static std::set<std::string> deletions_in_the_way(const Versions& versions) {
    std::set<std::string> paths;
    for (const auto& [path, version] : versions) {
      for (fs::path above = fs::path(path).parent_path(); !above.empty(); above = above.parent_path()) {
        const auto outer = versions.find(above);
        if (outer == versions.end()) continue;
        const bool is_deleted = version.kind == diff::Kind::absent;
        if (is_deleted != (outer->second.kind == diff::Kind::absent)) paths.insert(is_deleted ? path : outer->first);
      }
    }
    return paths;
  }

  /// Whether a file or a link is there, and not just behind a link that the patch replaces with a folder.
  bool find_old(const std::string& path, struct stat& status) const {
    const Fd folder = diff::open_parent(root_, path);
    return folder && ::fstatat(folder.get(), fs::path(path).filename().c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           !S_ISDIR(status.st_mode);
  }

  [[nodiscard]] Result<> draft(const std::string& path, const diff::Version& version) const {
    SMITH_TRY(diff::write_version(staging_, "new/" + path, version));
    if (version.kind == diff::Kind::absent || version.kind == diff::Kind::link) return {};
    const Fd file(::open((staging_ / "new" / path).c_str(), O_RDONLY | O_CLOEXEC));
    if (struct stat old{}; find_old(path, old) && S_ISREG(old.st_mode)) {
      mode_t mode = old.st_mode & 0777;
      const bool runs = version.kind == diff::Kind::executable;
      if (runs != ((mode & S_IXUSR) != 0)) mode = runs ? mode | (mode & 0444) >> 2 : mode & 0666;
      ignore(::fchown(file.get(), old.st_uid, old.st_gid));
      ::fchmod(file.get(), mode);
    }
    // Some file systems find that they are full only now.
    if (::fsync(file.get()) != 0) return fail_errno("cannot write");
    return {};
  }

  Result<> put_aside(const std::string& path) {
    if (struct stat old{}; !find_old(path, old)) return {};
    return move(root_ / path, place_for_old());
  }

  [[nodiscard]] fs::path place_for_old() const { return staging_ / "old" / std::to_string(undo_.size()); }

  /// Renames a draft over the old file, so that the path is never missing.
  Result<> replace(const fs::path& draft, const fs::path& target) {
    const fs::path old = place_for_old();
    std::error_code error;
    if (::link(target.c_str(), old.c_str()) != 0) fs::copy(target, old, fs::copy_options::copy_symlinks, error);
    if (error) return fail(Cause::system, "cannot replace it: {}", error.message());
    if (::rename(draft.c_str(), target.c_str()) != 0) return fail_errno("cannot replace it");
    undo_.emplace_back([old, target] { return ::rename(old.c_str(), target.c_str()) == 0; });
    return {};
  }

  Result<> install(const std::string& path) {
    fs::path folder = root_;
    std::error_code error;
    for (const fs::path& name : fs::path(path).parent_path()) {
      folder /= name;
      if (fs::is_directory(fs::symlink_status(folder, error))) continue;
      if (::mkdir(folder.c_str(), 0777) != 0) return fail_errno("cannot make its folder");
      undo_.emplace_back([folder] { return ::rmdir(folder.c_str()) == 0; });
    }
    if (fs::is_directory(fs::symlink_status(root_ / path, error))) {
      if (holds_files(root_ / path)) return fail(Cause::input, "a folder with other files is in its place");
      SMITH_TRY(move(root_ / path, place_for_old()));
    }
    if (struct stat old{}; find_old(path, old)) return replace(staging_ / "new" / path, root_ / path);
    return move(staging_ / "new" / path, root_ / path);
  }

  static bool holds_files(const fs::path& folder) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
      if (!fs::is_directory(entry->symlink_status(error))) return true;
    }
    return static_cast<bool>(error);
  }

  Result<> move(const fs::path& from, const fs::path& to) {
    if (::rename(from.c_str(), to.c_str()) != 0) return fail_errno("cannot replace it");
    undo_.emplace_back([from, to] { return ::rename(to.c_str(), from.c_str()) == 0; });
    return {};
  }

  bool undo() {
    bool whole = true;
    for (const auto& step : undo_ | std::views::reverse) whole = step() && whole;
    return whole;
  }

  void remove_empty_parents(const std::string& path) const {
    for (fs::path at = fs::path(path).parent_path(); !at.empty(); at = at.parent_path()) {
      const Fd folder = diff::open_parent(root_, at);
      if (folder) ::unlinkat(folder.get(), at.filename().c_str(), AT_REMOVEDIR);
    }
  }

  const fs::path& root_;
  const fs::path& staging_;
  std::vector<std::function<bool()>> undo_;
};

}  // namespace

Result<> replace_files(const fs::path& root, const Versions& versions, const fs::path& staging,
                       const std::function<Result<>()>& confirm) {
  return Transaction(root, staging).run(versions, confirm);
}

}  // namespace smith::workspace
