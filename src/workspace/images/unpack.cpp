#include "workspace/images/unpack.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include "fetch/disk.h"
#include "workspace/images/program.h"

namespace smith::images {
namespace {

Result<> make_plain(const fs::path& path, const Deadline& deadline) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return fail_errno("cannot read {}", path.string());
  if (S_ISLNK(status.st_mode)) return {};
  const bool is_folder = S_ISDIR(status.st_mode);
  // Root in a container can ignore file modes, but a jail has no such capability.
  const mode_t old_mode = status.st_mode & 07777;
  const mode_t mode = (old_mode & 01777) | (is_folder ? S_IRWXU : S_IRUSR);
  if (mode != old_mode && ::chmod(path.c_str(), mode) != 0) return fail_errno("cannot change {}", path.string());
  if (!is_folder) {
    if ((mode & 0111) != 0) ::removexattr(path.c_str(), "security.capability");
    return {};
  }
  SMITH_TRY(deadline.check());
  for (const fs::path& entry : fetch::entries_of(path)) SMITH_TRY(make_plain(entry, deadline));
  return {};
}

}  // namespace

Result<uint64_t> unpack(const Layout& layout, std::span<const Blob> layers, std::span<const std::string> diff_ids,
                        const fs::path& parent, const fs::path& root, const Deadline& deadline) {
  if (!parent.empty()) SMITH_TRY(run_program(image_command({"cp", "-al", "--", parent, root}), deadline));
  SMITH_TRY(layout.narrow_to(layers, diff_ids));
  // umoci deletes a file before it writes another of that name, so the parent's stays as it is. Root unpacks as any
  // user does, since a jail has one user.
  const std::string image = layout.folder().string() + ":part";
  SMITH_TRY(run_program(image_command({"umoci", "--log=error", "raw", "unpack", "--rootless", "--image", image, root}),
                        deadline));
  SMITH_TRY(make_plain(root, deadline));
  return fetch::disk_bytes(root);
}

}  // namespace smith::images
