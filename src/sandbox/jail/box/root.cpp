#include "sandbox/jail/box/root.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

#include "base/fd.h"
#include "base/io.h"
#include "base/text.h"

namespace smith::jail {
namespace {

// Mounts are prepared here, on a tmpfs that covers the host's folder in this namespace only.
const fs::path kStage = "/tmp";
constexpr uint64_t kUsual = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;

// One thing to put in the new root, once the old one is out of reach.
struct Part {
  Mount mount;
  Fd source;          // The host's file or folder.
  Fd tree;            // A mount that is attached nowhere yet.
  std::string link;   // Or the text of a symbolic link.
  bool seal = false;  // It turns read-only once the mounts inside it have their places.
};

template <class T>
Result<T> blame(const std::string& path, Result<T> result) {
  // A host that lacks or denies the calls is not the path's fault.
  if (!result && result.error().code != ENOSYS && result.error().code != EPERM) result.error().cause = Cause::input;
  return std::move(result).context(path);
}

bool is_folder(int fd) {
  struct stat status{};
  return ::fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
}

Result<> restrict_mount(int fd, const char* path, unsigned flags, uint64_t attributes) {
  mount_attr change{.attr_set = attributes};
  if (::mount_setattr(fd, path, flags, &change, sizeof change) != 0) return fail_errno("cannot restrict a mount");
  return {};
}

Result<Fd> copy_mount(int fd, const fs::path& path, uint64_t attributes) {
  Fd tree(::open_tree(fd, path.c_str(), OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH));
  if (!tree) return fail_errno("cannot copy a mount");
  SMITH_TRY(restrict_mount(tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, attributes));
  return tree;
}

Result<> mount_new(const char* type, const fs::path& target, unsigned long flags, const std::string& options) {
  SMITH_TRY(make_folders(target));
  if (::mount(type, target.c_str(), type, flags | MS_NOSUID, options.c_str()) != 0) {
    return fail_errno("cannot mount {}", type);
  }
  return {};
}

// Runs before the host's /tmp is covered. Gives false for a source that is to be skipped.
Result<bool> open_source(Part& part) {
  const Mount& mount = part.mount;
  if (mount.source.empty()) return true;
  std::error_code error;
  if (mount.source == mount.target && fs::path(mount.source).parent_path() == "/") {
    part.link = fs::read_symlink(mount.source, error).string();
    if (part.link.starts_with("usr/")) return true;  // /bin and its like, on a merged /usr.
    part.link.clear();
  }
  part.source.reset(::open(mount.source.c_str(), O_PATH | O_CLOEXEC));
  if (!part.source && errno == ENOENT && mount.access != Access::write) return false;
  if (!part.source) return fail_errno("cannot open it");
  const bool device = is_within(mount.target, "/dev");
  const uint64_t attributes = device ? MOUNT_ATTR_NOSUID : kUsual;
  part.tree = SMITH_TRY(
      copy_mount(part.source.get(), "", attributes | (mount.access == Access::write ? 0 : MOUNT_ATTR_RDONLY)));
  return true;
}

// Only root can make a socket or a FIFO in the system's own folders.
bool is_trusted(const std::string& target) {
  return target == kHelperPath || std::ranges::count(kSystemPaths, target) > 0;
}

Result<> stage(Part& part, const fs::path& store, Walls& walls) {
  const Access access = part.mount.access;
  if (access == Access::scratch) {
    SMITH_TRY(make_folders(store));
    ::chmod(store.c_str(), 01777);
    part.tree = SMITH_TRY(copy_mount(AT_FDCWD, store, kUsual));
    return {};
  }
  // A socket file or a FIFO stays reachable through a read-only bind mount, but not through an overlay.
  const bool shield = access == Access::read && !is_trusted(part.mount.target);
  if ((access != Access::copy_on_write && !shield) || !is_folder(part.source.get())) return {};
  if (const Result<> viewed = mount_overlay({part.source.get()}, store, store / "view"); !viewed) {
    walls.missing["overlay"] = fmt::format(
        "{} is shown read-only, and a socket or FIFO in it can be reached ({}; is another file system mounted inside "
        "it?)",
        part.mount.source, viewed.error().message);
    return {};
  }
  // The top of an overlay is its upper layer's, and would look as if it had just been changed.
  if (struct stat source{}; ::fstat(part.source.get(), &source) == 0) {
    ::utimensat(AT_FDCWD, (store / "view").c_str(), std::array{source.st_atim, source.st_mtim}.data(), 0);
  }
  part.tree = SMITH_TRY(copy_mount(AT_FDCWD, store / "view", kUsual));
  part.seal = shield;
  return {};
}

Result<> cover(const fs::path& target) {
  std::error_code error;
  const fs::file_status status = fs::symlink_status(target, error);
  if (!fs::exists(status) || fs::is_symlink(status)) return {};
  if (fs::is_directory(status)) return mount_new("tmpfs", target, MS_RDONLY | MS_NODEV, "mode=555");
  const Fd empty = SMITH_TRY(copy_mount(AT_FDCWD, "/dev/.empty", kUsual | MOUNT_ATTR_RDONLY));
  if (::move_mount(empty.get(), "", AT_FDCWD, target.c_str(), MOVE_MOUNT_F_EMPTY_PATH) != 0)
    return fail_errno("cannot cover it");
  return {};
}

// Runs inside the new root, so that no link in a mounted folder can lead a target to the host.
Result<> attach(Part& part) {
  const fs::path target = part.mount.target;
  if (part.mount.access == Access::hidden) {
    if (std::error_code error; !fs::is_directory(fs::symlink_status(target, error))) return cover(target);
    // Another mount may need a place inside the hidden folder.
    SMITH_TRY(mount_new("tmpfs", target, MS_NODEV, "mode=755"));
    part.tree.reset(::open(target.c_str(), O_PATH | O_CLOEXEC));
    part.seal = true;
    return {};
  }
  if (!part.link.empty()) {
    if (::symlink(part.link.c_str(), target.c_str()) != 0 && errno != EEXIST) return fail_errno("cannot make a link");
    return {};
  }
  const bool folder = is_folder(part.tree.get());
  SMITH_TRY(make_folders(folder ? target : target.parent_path()));
  if (!folder) ::mknod(target.c_str(), S_IFREG | 0444, 0);
  if (::move_mount(part.tree.get(), "", AT_FDCWD, target.c_str(), MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS) !=
      0) {
    return fail_errno("cannot mount it");
  }
  return {};
}

// Root's uid can read some of the machine's own entries with no capability at all.
Result<> cover_private_proc_entries() {
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; !error && entry != end; entry.increment(error)) {
    const fs::path name = entry->path().filename();
    const bool open_to_all = (entry->symlink_status(error).permissions() & fs::perms::others_read) != fs::perms::none;
    if (!open_to_all || name == "cmdline" || name == "keys" || name == "tty") SMITH_TRY(cover(entry->path()));
  }
  return {};
}

Result<> make_file(const char* path, std::string_view text) {
  const Fd file(::open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file) return fail_errno("cannot make {}", path);
  return append_to(file.get(), text);
}

Result<> populate_etc() {
  SMITH_TRY(make_folders("/etc"));
  const std::pair<const char*, const char*> files[] = {
      {"/etc/hosts", kHostsText},
      {"/etc/passwd", "sandbox:x:1000:1000::/tmp:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n"},
      {"/etc/group", "sandbox:x:1000:\nnogroup:x:65534:\n"}};
  for (const auto& [path, text] : files) SMITH_TRY(make_file(path, text));
  return {};
}

Result<> populate_root(const Policy& policy) {
  SMITH_TRY(policy.root.empty() ? populate_etc() : mount_new("tmpfs", "/dev", MS_NODEV, "mode=755"));
  SMITH_TRY(make_folders("/dev"));
  SMITH_TRY(make_file("/dev/.empty", ""));
  const std::pair<const char*, const char*> links[] = {{"/dev/fd", "/proc/self/fd"},
                                                       {"/dev/stdin", "/proc/self/fd/0"},
                                                       {"/dev/stdout", "/proc/self/fd/1"},
                                                       {"/dev/stderr", "/proc/self/fd/2"},
                                                       {"/dev/ptmx", "pts/ptmx"}};
  for (const auto& [path, text] : links) {
    if (::symlink(text, path) != 0) return fail_errno("cannot make {}", path);
  }
  if (policy.profile == Profile::interpreter) return {};
  return mount_new("devpts", "/dev/pts", MS_NOEXEC, "newinstance,ptmxmode=0666,max=64");
}

Result<> pivot_to(const fs::path& root) {
  if (::chdir(root.c_str()) != 0 || ::syscall(SYS_pivot_root, ".", ".") != 0 || ::umount2(".", MNT_DETACH) != 0 ||
      ::chdir("/") != 0) {
    return fail_errno("cannot change the root");
  }
  return {};
}

}  // namespace

Result<> mount_overlay(const std::vector<int>& lowers, const fs::path& store, const fs::path& target) {
  for (const fs::path& folder : {store / "upper", store / "work", target}) SMITH_TRY(make_folders(folder));
  // Layers are named by descriptor, because commas and colons in a path would be read as separators.
  const Fd upper(::open((store / "upper").c_str(), O_PATH | O_CLOEXEC));
  const Fd work(::open((store / "work").c_str(), O_PATH | O_CLOEXEC));
  std::vector<std::string> names;
  for (const int lower : lowers) names.push_back(fmt::format("/proc/self/fd/{}", lower));
  // Without `userxattr`, removing a folder of the lower layer fails. `volatile` skips the sync at the end.
  return mount_new("overlay", target, MS_NODEV,
                   fmt::format("userxattr,volatile,lowerdir={1},upperdir={0}{2},workdir={0}{3}", "/proc/self/fd/",
                               join(names, ":"), upper.get(), work.get()));
}

Result<bool> enter_new_root(const Policy& policy, const std::vector<Mount>& mounts, Walls& walls) {
  if (::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) return fail_errno("cannot mount");
  std::vector<Part> parts;
  parts.reserve(mounts.size());
  for (const Mount& mount : mounts) {
    Part part{mount};
    const bool wanted = SMITH_TRY(blame(mount.source, open_source(part)));
    if (wanted) parts.push_back(std::move(part));
  }
  Part own_root{{Access::write, policy.root, kStage / "root"}};
  SMITH_TRY(blame(policy.root, open_source(own_root)));
  std::ranges::stable_sort(parts, {}, [](const Part& part) { return std::string_view(part.mount.target); });

  // One file system holds every scratch folder, so one size bounds them all. An inode takes memory too.
  const int64_t megabytes = policy.resources.scratch_mb;
  SMITH_TRY(
      mount_new("tmpfs", kStage, MS_NODEV, fmt::format("size={}m,nr_inodes={}", megabytes, 1024 + 256 * megabytes)));
  for (size_t at = 0; at < parts.size(); ++at) SMITH_TRY(stage(parts[at], kStage / std::to_string(at), walls));
  const fs::path root = kStage / "root";
  SMITH_TRY(own_root.tree ? attach(own_root) : mount_new("tmpfs", root, MS_NODEV, "mode=755"));
  // The kernel allows a new /proc only while the old one is visible, and not where a container masks parts of it.
  const bool whole_proc = policy.profile == Profile::commands;
  const bool has_proc =
      mount_new("proc", kStage / "proc", MS_RDONLY | MS_NODEV | MS_NOEXEC, whole_proc ? "" : "subset=pid").has_value();
  Part proc{{Access::read, "", "/proc"}};
  if (has_proc) proc.tree = SMITH_TRY(copy_mount(AT_FDCWD, kStage / "proc", kUsual));
  SMITH_TRY(pivot_to(root));

  SMITH_TRY(populate_root(policy));
  for (Part& part : parts) SMITH_TRY(blame(part.mount.target, attach(part)));
  for (const Part& part : parts) {
    if (part.seal) SMITH_TRY(restrict_mount(part.tree.get(), "", AT_EMPTY_PATH, MOUNT_ATTR_RDONLY));
  }
  // Last, because a link to /proc/self/fd would lead a target to the host's folders that we hold open.
  SMITH_TRY(has_proc ? attach(proc) : make_folders("/proc"));
  if (has_proc && whole_proc) SMITH_TRY(cover_private_proc_entries());
  SMITH_TRY(restrict_mount(AT_FDCWD, own_root.tree ? "/dev" : "/", 0, MOUNT_ATTR_RDONLY));
  return has_proc;
}

}  // namespace smith::jail
