#include "sandbox/jail/box/renames.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <seccomp.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/fd.h"
#include "base/files.h"
#include "base/random.h"
#include "sandbox/jail/box/caller.h"

namespace smith::jail {
namespace {

constexpr int kMaxCopiedUpDepth = 100;

// The caller's other threads may be changing the tree, so each step goes through a descriptor and follows no link.
Fd open_subfolder(int parent, const std::string& name) {
  return Fd(::openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

bool rename_within(int from, const std::string& old_name, int to, const std::string& new_name) {
  return ::renameat2(from, old_name.c_str(), to, new_name.c_str(), RENAME_NOREPLACE) == 0;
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

bool copy_up_folder(int parent, const std::string& name, int depth);

// Renaming a file copies it up.
bool move_entries(int from, int to, int depth) {
  bool moved_all = true;
  for (const std::string& name : names_within(from)) {
    if (rename_within(from, name, to, name)) continue;
    if (errno != EXDEV || !copy_up_folder(from, name, depth + 1) || !rename_within(from, name, to, name))
      moved_all = false;
  }
  return moved_all;
}

// Moves a folder's entries to a new folder, which then takes its name, mode and times.
bool copy_up_folder(int parent, const std::string& name, int depth) {
  const Fd old_folder = open_subfolder(parent, name);
  struct stat status{};
  if (depth > kMaxCopiedUpDepth || ::fstat(old_folder.get(), &status) != 0) return false;
  const std::string spare = ".smith-rename-" + random_hex(8);
  if (::mkdirat(parent, spare.c_str(), S_IRWXU) != 0) return false;
  const Fd new_folder = open_subfolder(parent, spare);
  ::fchmod(old_folder.get(), status.st_mode | S_IRWXU);
  const bool replaced = move_entries(old_folder.get(), new_folder.get(), depth) &&
                        ::renameat(parent, spare.c_str(), parent, name.c_str()) == 0;
  if (!replaced) {
    move_entries(new_folder.get(), old_folder.get(), kMaxCopiedUpDepth);
    ::unlinkat(parent, spare.c_str(), AT_REMOVEDIR);
  }
  const int kept = replaced ? new_folder.get() : old_folder.get();
  ::fchmod(kept, status.st_mode);
  ::futimens(kept, std::array{status.st_atim, status.st_mtim}.data());
  return replaced;
}

void make_movable(const Caller& caller, int start, uint64_t address, const std::vector<std::string>& writable) {
  fs::path path = caller.read_path(address).value_or("");
  if (!path.has_filename()) path = path.parent_path();
  const std::string name = path.filename();
  if (name.empty() || name == "." || name == "..") return;
  const Fd parent = caller.open(start, path.has_parent_path() ? path.parent_path() : ".", O_DIRECTORY);
  if (!parent || !open_subfolder(parent.get(), name) || !lies_under(parent.get(), writable)) return;
  // Only an attempt tells whether a lower layer has the folder.
  const std::string spare = ".smith-rename-" + random_hex(8);
  if (rename_within(parent.get(), name, parent.get(), spare)) {
    rename_within(parent.get(), spare, parent.get(), name);
  } else if (errno == EXDEV) {
    copy_up_folder(parent.get(), name, 0);
  }
}

}  // namespace

bool writes_to_overlay(const Plan& plan) {
  return plan.walls.tier == Tier::namespaces && std::ranges::any_of(plan.on_disk, [](const std::string& folder) {
           struct statfs system{};
           return ::statfs(folder.c_str(), &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC;
         });
}

bool is_rename(const seccomp_data& call) {
  return call.nr == SCMP_SYS(rename) || call.nr == SCMP_SYS(renameat) || call.nr == SCMP_SYS(renameat2);
}

void prepare_rename(const seccomp_notif& request, const std::vector<std::string>& writable) {
  const Caller caller(request.pid);
  const auto* argument = request.data.args;
  if (request.data.nr == SCMP_SYS(rename)) {
    make_movable(caller, AT_FDCWD, argument[0], writable);
    return;
  }
  make_movable(caller, static_cast<int>(argument[0]), argument[1], writable);
  if (request.data.nr == SCMP_SYS(renameat2) && (argument[4] & RENAME_EXCHANGE) != 0)
    make_movable(caller, static_cast<int>(argument[2]), argument[3], writable);
}

}  // namespace smith::jail
