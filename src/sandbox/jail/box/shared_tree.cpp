#include "sandbox/jail/box/shared_tree.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox/jail/box/kernel_files.h"
#include "sandbox/jail/box/root.h"

namespace smith::jail {
namespace {

// Gives the namespaces in the order in which to join them.
Result<std::vector<Fd>> enter_private_mounts() {
  const std::string users = fmt::format("{0} {0} 1", ::getuid());
  const std::string groups = fmt::format("{0} {0} 1", ::getgid());
  if (::unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return fail_errno("cannot make a user namespace");
  SMITH_TRY(write_id_maps("self", users, groups));
  if (::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) return fail_errno("cannot mount");

  std::vector<Fd> namespaces;
  for (const char* name : {"/proc/self/ns/user", "/proc/self/ns/mnt"}) {
    if (!namespaces.emplace_back(::open(name, O_RDONLY | O_CLOEXEC))) return fail_errno("cannot open {}", name);
  }
  return namespaces;
}

Result<> mount_with_binds(const Overlay& overlay) {
  std::vector<Fd> open;
  std::vector<int> lowers;
  for (const std::string& lower : overlay.lowers) {
    lowers.push_back(open.emplace_back(::open(lower.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)).get());
    if (lowers.back() < 0) return fail_errno("cannot open {}", lower);
  }
  SMITH_TRY(mount_overlay(lowers, overlay.folder, overlay.view()));
  for (const Bind& bind : overlay.binds) {
    std::error_code error;
    const fs::file_type type = fs::symlink_status(bind.source, error).type();
    if (type != fs::file_type::directory && type != fs::file_type::regular) continue;
    if (type != fs::symlink_status(bind.target, error).type()) continue;
    if (::mount(bind.source.c_str(), bind.target.c_str(), nullptr, MS_BIND, nullptr) != 0) {
      return fail_errno("cannot mount {}", bind.target);
    }
  }
  return {};
}

Result<> serve_tree(int control, const BoxRequest& request) {
  SMITH_TRY(make_folders(fs::path(request.folder) / kTreeName));
  const Result<std::vector<Fd>> namespaces = request.overlays.empty() ? std::vector<Fd>() : enter_private_mounts();
  BoxReply reply;
  for (const Overlay& overlay : request.overlays) {
    const Result<> mounted = namespaces ? mount_with_binds(overlay) : fail(namespaces.error());
    if (!mounted && !overlay.optional) return fail(mounted.error());
    if (!mounted) reply.refused[overlay.folder] = mounted.error().message;
  }
  std::vector<int> fds;
  if (reply.refused.size() < request.overlays.size()) {
    for (const Fd& space : *namespaces) fds.push_back(space.get());
  }
  SMITH_TRY(send(control, reply, fds));
  return Deadline{}.wait(control, POLLRDHUP);
}

bool is_slow_to_remove(const fs::path& folder) {
  constexpr int kMostRemovedAtOnce = 5'000;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
  for (int count = 0; !error && entry != fs::end(entry); entry.increment(error)) {
    if (++count > kMostRemovedAtOnce) return true;
  }
  return false;
}

void remove_shared_folder(const fs::path& folder) {
  // If smith was killed, the jails are ending now too, and may write for a moment longer.
  std::error_code error;
  for (int round = 0; round < 20 && fs::exists(folder, error); ++round) {
    if (round > 0) ::usleep(50'000);
    remove_tree(folder);
  }
}

/// Leaves the removal to a process that nobody waits for. Returns false if none can be started.
bool remove_in_background(const fs::path& folder, int control) {
  const pid_t remover = ::fork();
  if (remover == 0) {
    ::close(control);
    remove_shared_folder(folder);
    ::_exit(0);
  }
  // smith kills our process group once we have ended.
  if (remover > 0) ::setpgid(remover, remover);
  return remover > 0;
}

}  // namespace

Result<> share_tree(int control, const BoxRequest& request) {
  Result<> served = serve_tree(control, request);
  // Unmounted first, or removal would fill the upper layer with whiteouts for the whole lower one.
  for (const Overlay& overlay : request.overlays) ::umount2(overlay.view().c_str(), MNT_DETACH | UMOUNT_NOFOLLOW);
  if (!is_slow_to_remove(request.folder) || !remove_in_background(request.folder, control))
    remove_shared_folder(request.folder);
  return served;
}

}  // namespace smith::jail
