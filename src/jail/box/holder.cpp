#include "jail/box/holder.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "jail/box/kernel_files.h"
#include "jail/box/root.h"

namespace smith::jail {
namespace {

// Gives the namespaces in the order in which to join them.
Result<std::vector<Fd>> mount_in_private(const fs::path& folder, const fs::path& lower) {
  const std::string users = fmt::format("{0} {0} 1", ::getuid());
  const std::string groups = fmt::format("{0} {0} 1", ::getgid());
  if (::unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return fail_errno("cannot make a user namespace");
  SMITH_TRY(write_id_maps("self", users, groups));
  if (::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) return fail_errno("cannot mount");
  const Fd source(::open(lower.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!source) return fail_errno("cannot open {}", lower.string());
  SMITH_TRY(mount_overlay(source.get(), folder, folder / kTreeName));

  std::vector<Fd> namespaces;
  for (const char* name : {"/proc/self/ns/user", "/proc/self/ns/mnt"}) {
    if (!namespaces.emplace_back(::open(name, O_RDONLY | O_CLOEXEC))) return fail_errno("cannot open {}", name);
  }
  return namespaces;
}

Result<> serve_tree(int control, const Order& order) {
  SMITH_TRY(make_folders(fs::path(order.folder) / kTreeName));
  std::vector<Fd> namespaces;
  if (!order.lower.empty()) namespaces = SMITH_TRY(mount_in_private(order.folder, order.lower));
  std::vector<int> fds;
  for (const Fd& space : namespaces) fds.push_back(space.get());
  SMITH_TRY(send(control, Report{}, fds));
  return Deadline{}.wait(control, POLLRDHUP);
}

}  // namespace

Result<> hold_tree(int control, const Order& order) {
  Result<> served = serve_tree(control, order);
  // Unmounted first, or removal would fill the upper layer with whiteouts for the whole lower one.
  if (!order.lower.empty()) ::umount2((fs::path(order.folder) / kTreeName).c_str(), MNT_DETACH | UMOUNT_NOFOLLOW);
  // If smith was killed, the jails are ending now too, and may write for a moment longer.
  std::error_code error;
  for (int round = 0; round < 20 && fs::exists(order.folder, error); ++round) {
    if (round > 0) ::usleep(50'000);
    remove_tree(order.folder);
  }
  return served;
}

}  // namespace smith::jail
