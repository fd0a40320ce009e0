// Rolling back to a checkpoint.

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "base/copy_data.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/checkpoints/manifest.h"
#include "workspace/diff/version.h"

namespace smith::workspace::diff {
namespace {

class Restorer {
 public:
  Restorer(const CheckpointFolders& folders, const CheckpointRequest& request, WrittenPaths written, Manifest manifest)
      : folders_(folders), written_(std::move(written)), manifest_(std::move(manifest)) {
    for (const std::string& path : request.large_parts) large_parts_.push_back(decode_path(path));
  }

  Result<> restore_all() { return restore("", manifest_.top); }

 private:
  /// Nothing in the workspace is trusted, so each folder above `path` has been made a real one first.
  Result<> restore(const std::string& path, const Node& noted) {
    const fs::path target = folders_.view / path;
    const Node node = SMITH_TRY(noted.is_fresh() ? fresh_node(path) : noted);
    struct stat now{};
    if (::lstat(target.c_str(), &now) == 0 && (now.st_mode & S_IFMT) != (node.mode & S_IFMT)) {
      SMITH_TRY(remove(path));
      now = {};
    }
    if (S_ISDIR(node.mode)) {
      const Listing listing = SMITH_TRY(noted.is_fresh() ? fresh_listing(path) : manifest_.folders[path]);
      SMITH_TRY(restore_folder(path, listing, now));
    } else if (S_ISREG(node.mode) && noted.is_fresh()) {
      SMITH_TRY(write_file_from(origin_of(path), path, now));
    } else if (S_ISREG(node.mode)) {
      SMITH_TRY(restore_copy(path, node, now));
    } else if (now.st_mode == 0 || node_of(target, now).value_or(Node{}).content != node.content) {
      SMITH_TRY(remove(path));
      const int made =
          S_ISLNK(node.mode) ? ::symlink(node.content.c_str(), target.c_str()) : ::mknod(target.c_str(), node.mode, 0);
      if (made != 0) return fail_errno("cannot make {}", path);
    }
    return restore_mode_and_time(path, node);
  }

  Result<> restore_folder(const std::string& folder, const Listing& listing, const struct stat& now) {
    const fs::path target = folders_.view / folder;
    if (now.st_mode == 0 && ::mkdir(target.c_str(), S_IRWXU) != 0) return fail_errno("cannot make {}", folder);
    if (now.st_mode != 0 && (now.st_mode & S_IRWXU) != S_IRWXU) ::chmod(target.c_str(), S_IRWXU);
    const auto present = SMITH_TRY(written_.list(folder));
    for (const auto& [name, status] : present) {
      // What is new and yet fresh has come from a large part of the user's own tree.
      if (status && !listing.contains(name)) SMITH_TRY(remove(below(folder, name)));
    }
    for (const auto& [name, node] : listing) {
      const auto found = present.find(name);
      if (node.is_fresh() && found != present.end() && !found->second) continue;
      const std::string path = below(folder, name);
      // The user may have removed it from such a part.
      if (struct stat gone{}; node.is_fresh() && ::lstat(origin_of(path).c_str(), &gone) != 0) {
        SMITH_TRY(remove(path));
      } else {
        SMITH_TRY(restore(path, node));
      }
    }
    return {};
  }

  Result<> restore_copy(const std::string& path, const Node& node, const struct stat& now) {
    const auto [first, is_first] = first_paths_.emplace(node.content, path);
    if (now.st_mode != 0 && copy_name(now) == node.content) return {};
    if (!is_first) {
      SMITH_TRY(remove(path));
      if (::link((folders_.view / first->second).c_str(), (folders_.view / path).c_str()) == 0) return {};
    }
    return write_file_from(copies_folder(folders_.store) / node.content, path, now);
  }

  /// A file is written in place if it can be. The interpreter may have it open, and a large one is a mount point.
  Result<> write_file_from(const fs::path& source, const std::string& path, const struct stat& now) const {
    const Fd from(::open(source.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat status{};
    if (!from || ::fstat(from.get(), &status) != 0) return fail_errno("cannot read the earlier {}", path);
    const fs::path target = folders_.view / path;
    Fd to;
    if (now.st_nlink == 1) {
      if ((now.st_mode & S_IWUSR) == 0) ::chmod(target.c_str(), S_IRUSR | S_IWUSR);
      to.reset(::open(target.c_str(), O_WRONLY | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    }
    if (!to) {
      SMITH_TRY(remove(path));
      to.reset(::open(target.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
    }
    if (!to) return fail_errno("cannot write {}", path);
    return copy_data(from.get(), to.get(), status, Deadline{}).context(path);
  }

  /// A build system compares times, and finds its products as old as their sources again.
  [[nodiscard]] Result<> restore_mode_and_time(const std::string& path, const Node& node) const {
    const fs::path target = folders_.view / path;
    struct stat now{};
    if (::lstat(target.c_str(), &now) != 0) return fail_errno("cannot restore {}", path);
    if (in_nanoseconds(now.st_mtim) != node.modified_ns) {
      const std::chrono::nanoseconds time(node.modified_ns);
      const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
      const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {seconds.count(), (time - seconds).count()}}};
      ::utimensat(AT_FDCWD, target.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
    }
    if (now.st_mode != node.mode && !S_ISLNK(now.st_mode) && ::chmod(target.c_str(), node.mode & ALLPERMS) != 0)
      return fail_errno("cannot restore the mode of {}", path);
    return {};
  }

  [[nodiscard]] Result<> remove(const std::string& path) const {
    const fs::path target = folders_.view / path;
    if (::unlink(target.c_str()) == 0 || errno == ENOENT) return {};
    remove_tree(target);
    if (struct stat left{}; ::lstat(target.c_str(), &left) == 0) return fail(Cause::system, "cannot remove {}", path);
    return {};
  }

  [[nodiscard]] fs::path origin_of(const std::string& path) const {
    const bool is_large = std::ranges::any_of(large_parts_, [&](const fs::path& top) { return is_within(path, top); });
    return (is_large ? folders_.large_origin : folders_.origin) / path;
  }

  [[nodiscard]] Result<Node> fresh_node(const std::string& path) const {
    const fs::path origin = origin_of(path);
    struct stat status{};
    if (::lstat(origin.c_str(), &status) != 0) return fail_errno("cannot read the earlier {}", path);
    return node_of(origin, status);
  }

  [[nodiscard]] Result<Listing> fresh_listing(const std::string& folder) const {
    const std::vector<Entry> entries = SMITH_TRY(list_folder(origin_of(folder)));
    Listing listing;
    for (const Entry& entry : entries) listing[entry.name] = {};
    for (const fs::path& part : large_parts_) {
      if (part.parent_path() == folder) listing[part.filename()] = {};
    }
    return listing;
  }

  const CheckpointFolders& folders_;
  WrittenPaths written_;
  Manifest manifest_;
  std::vector<fs::path> large_parts_;
  std::map<std::string, std::string> first_paths_;  ///< By the name of a copy. Later paths are hard links to the first.
};

}  // namespace

Result<> roll_back(const CheckpointFolders& folders, const CheckpointRequest& request) {
  WrittenPaths written = SMITH_TRY(WrittenPaths::read(folders));
  Manifest manifest = SMITH_TRY(Manifest::read(folders.store, request.id));
  return Restorer(folders, request, std::move(written), std::move(manifest)).restore_all();
}

}  // namespace smith::workspace::diff
