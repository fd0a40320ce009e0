#include "sandbox/jail/box/renames.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <seccomp.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/fd.h"
#include "base/files.h"
#include "base/random.h"

namespace smith::jail {
namespace {

constexpr int kMaxCopiedUpDepth = 100;

// The caller's other threads may be changing the tree, so each step goes through a descriptor and follows no link.
Fd open_subfolder(int parent, const std::string& name) {
  return Fd(::openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

bool rename_within(int from, int to, const std::string& name) {
  return ::renameat2(from, name.c_str(), to, name.c_str(), RENAME_NOREPLACE) == 0;
}

std::vector<std::string> names_within(int folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(fmt::format("/proc/self/fd/{}", folder), error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

std::string spare_name() { return ".smith-rename-" + random_hex(8); }

bool is_on_overlay(int file) {
  struct statfs system{};
  return ::fstatfs(file, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

Fd open_folder_resolving(int start, const fs::path& path, uint64_t resolve) {
  open_how how{.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = resolve};
  return Fd(static_cast<int>(::syscall(SYS_openat2, start, path.c_str(), &how, sizeof how)));
}

// A link in /proc could lead to our own descriptors, which the program cannot reach. And a descriptor's path says
// nothing of its mount namespace, so the folder is opened again by that path, from the jail's root.
Fd open_writable_folder(int start, const fs::path& path, const std::vector<std::string>& writable) {
  const Fd found = open_folder_resolving(start, path, RESOLVE_NO_MAGICLINKS);
  std::error_code error;
  const fs::path real = fs::read_symlink(fmt::format("/proc/self/fd/{}", found.get()), error);
  Fd folder = open_folder_resolving(AT_FDCWD, real, RESOLVE_NO_SYMLINKS);
  return folder && lies_under(folder.get(), writable) ? std::move(folder) : Fd();
}

// Only an attempt tells. Its target is not empty, so it fails either way, and the folder never leaves its place.
bool needs_copy_up(int parent, const std::string& name) {
  const std::string spare = spare_name();
  if (::mkdirat(parent, spare.c_str(), S_IRWXU) != 0) return false;
  const Fd target = open_subfolder(parent, spare);
  const bool needs = ::mkdirat(target.get(), "full", S_IRWXU) == 0 &&
                     ::renameat(parent, name.c_str(), parent, spare.c_str()) != 0 && errno == EXDEV;
  ::unlinkat(target.get(), "full", AT_REMOVEDIR);
  ::unlinkat(parent, spare.c_str(), AT_REMOVEDIR);
  return needs;
}

}  // namespace

bool writes_to_overlay(const Plan& plan) {
  return plan.walls.tier == Tier::namespaces && std::ranges::any_of(plan.on_disk, [](const std::string& folder) {
           return is_on_overlay(Fd(::open(folder.c_str(), O_PATH | O_CLOEXEC)).get());
         });
}

bool is_rename(const seccomp_data& call) {
  return call.nr == SCMP_SYS(rename) || call.nr == SCMP_SYS(renameat) || call.nr == SCMP_SYS(renameat2);
}

void FolderCopier::prepare_rename(const seccomp_notif& request) {
  const Caller caller(request.pid);
  const auto* argument = request.data.args;
  if (request.data.nr == SCMP_SYS(rename)) {
    make_movable(caller, AT_FDCWD, argument[0]);
    return;
  }
  make_movable(caller, static_cast<int>(argument[0]), argument[1]);
  if (request.data.nr == SCMP_SYS(renameat2) && (argument[4] & RENAME_EXCHANGE) != 0)
    make_movable(caller, static_cast<int>(argument[2]), argument[3]);
}

void FolderCopier::make_movable(const Caller& caller, int start, uint64_t address) {
  fs::path path = caller.read_path(address).value_or("");
  if (!path.has_filename()) path = path.parent_path();
  const std::string name = path.filename();
  if (name.empty() || name == "." || name == "..") return;
  const Fd parent =
      open_writable_folder(caller.open(start).get(), path.has_parent_path() ? path.parent_path() : ".", plan_.writable);
  struct stat status{};
  if (::fstatat(parent.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode)) return;
  if (is_on_overlay(parent.get()) && needs_copy_up(parent.get(), name)) copy_up_folder(parent.get(), name, 0);
}

// Moves a folder's entries to a new folder, which then takes its name, mode and times.
bool FolderCopier::copy_up_folder(int parent, const std::string& name, int depth) {
  const Fd old_folder = open_subfolder(parent, name);
  struct stat status{};
  if (depth > kMaxCopiedUpDepth || ::fstat(old_folder.get(), &status) != 0) return false;
  const std::string spare = spare_name();
  if (::mkdirat(parent, spare.c_str(), S_IRWXU) != 0) return false;
  const Fd new_folder = open_subfolder(parent, spare);
  ::fchmod(old_folder.get(), status.st_mode | S_IRWXU);
  const bool replaced = move_entries(old_folder.get(), new_folder.get(), depth) &&
                        ::renameat(parent, spare.c_str(), parent, name.c_str()) == 0;
  if (!replaced) {
    for (const std::string& moved : names_within(new_folder.get()))
      rename_within(new_folder.get(), old_folder.get(), moved);
    ::unlinkat(parent, spare.c_str(), AT_REMOVEDIR);
  }
  const int kept = replaced ? new_folder.get() : old_folder.get();
  ::fchmod(kept, status.st_mode);
  ::futimens(kept, std::array{status.st_atim, status.st_mtim}.data());
  return replaced;
}

// Renaming a file copies it up.
bool FolderCopier::move_entries(int from, int to, int depth) {
  return std::ranges::all_of(names_within(from), [&](const std::string& name) {
    struct stat status{};
    if (!may_go_on_() || ::fstatat(from, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return false;
    if (status.st_size > bytes_left_) return false;
    bytes_left_ -= status.st_size;
    return rename_within(from, to, name) ||
           (errno == EXDEV && copy_up_folder(from, name, depth + 1) && rename_within(from, to, name));
  });
}

}  // namespace smith::jail
