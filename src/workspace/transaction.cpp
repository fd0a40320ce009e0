#include "workspace/transaction.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <functional>
#include <ranges>

#include "base/fd.h"
#include "base/random.h"

namespace smith::workspace {
namespace {

class Transaction {
 public:
  explicit Transaction(const fs::path& root) : root_(root), spare_(root / (".smith-" + random_hex(6))) {}

  Result<> run(const Versions& versions) {
    if (::mkdir(spare_.c_str(), 0700) != 0) return fail_errno("cannot write in {}", root_.string());
    Result<> done = change(versions);
    if (!done && !undo()) {
      return fail(Cause::system, "{}; undoing failed too, and the old files are in {}", done.error().message,
                  spare_.string());
    }
    remove_tree(spare_);
    if (done) {
      for (const auto& [path, version] : versions) remove_empty_parents(path);
    }
    return done;
  }

 private:
  Result<> change(const Versions& versions) {
    for (const auto& [path, version] : versions) SMITH_TRY(draft(path, version).context(path));
    for (const auto& [path, version] : versions) SMITH_TRY(put_aside(path).context(path));
    for (const auto& [path, version] : versions) {
      if (version.kind != diff::Kind::absent) SMITH_TRY(install(path).context(path));
    }
    return {};
  }

  /// Whether a file or a link is there, and not just behind a link that the patch replaces with a folder.
  bool find_old(const std::string& path, struct stat& status) const {
    const Fd folder = diff::open_parent(root_, path);
    return folder && ::fstatat(folder.get(), fs::path(path).filename().c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           !S_ISDIR(status.st_mode);
  }

  [[nodiscard]] Result<> draft(const std::string& path, const diff::Version& version) const {
    SMITH_TRY(diff::write_version(spare_, "new/" + path, version));
    if (version.kind == diff::Kind::absent || version.kind == diff::Kind::link) return {};
    const Fd file(::open((spare_ / "new" / path).c_str(), O_RDONLY | O_CLOEXEC));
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
    SMITH_TRY(make_folders((spare_ / "old" / path).parent_path()));
    return move(root_ / path, spare_ / "old" / path);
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
      SMITH_TRY(move(root_ / path, spare_ / random_hex(6)));
    }
    return move(spare_ / "new" / path, root_ / path);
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
  fs::path spare_;  ///< In the tree, so that it is on the same file system.
  std::vector<std::function<bool()>> undo_;
};

}  // namespace

Result<> replace_files(const fs::path& root, const Versions& versions) { return Transaction(root).run(versions); }

}  // namespace smith::workspace
