#include "workspace/view/image_support.h"

#include <sys/utsname.h>

#include "base/environment.h"
#include "sandbox/jail/container.h"
#include "sandbox/jail/remedy.h"
#include "workspace/view/image.h"
#include "workspace/view/jailed.h"
#include "workspace/view/tree_folders.h"

namespace smith::workspace {
namespace {

std::string as_uname_says(const std::string& architecture) {
  return architecture == "amd64" ? "x86_64" : architecture == "arm64" ? "aarch64" : architecture;
}

Result<> mount_empty_image(const Deadline& deadline) {
  jail::TreeFolder folder = SMITH_TRY(new_tree_folder());
  const fs::path path = folder.path;
  const Result<> masked = write_root_mask(path / "image", path / "mask");
  if (!masked) remove_tree(path);
  SMITH_TRY(masked);
  SMITH_TRY(jail::SharedTree::make(std::move(folder), {{path, {path / "mask"}}}, deadline));
  return {};
}

}  // namespace

Result<> require_image_support(const std::string& architecture, const std::string& container,
                               const Deadline& deadline) {
  utsname host{};
  ::uname(&host);
  if (!architecture.empty() && as_uname_says(architecture) != host.machine) {
    return fail(Cause::system,
                "the image is for {0} and this machine is {1}: use an {0} machine, or an image built for {1}",
                as_uname_says(architecture), host.machine);
  }
  if (!find_program("git")) return fail(Cause::system, "work in an image needs git on the host: install it");
  if (!container.empty()) {
    SMITH_TRY(jail::ask_engine(container, {"version"}, deadline).context("mend the engine, or leave out --container"));
    return {};
  }
  if (const std::string why = SMITH_TRY(why_no_namespaces({}, deadline)); !why.empty()) {
    return fail(Cause::system,
                "an image needs user namespaces, which this host refuses ({}).\nTo fix it: {}\nOr run the image in an "
                "engine, with --container docker or --container podman",
                why, jail::namespaces_fix());
  }
  const Result<> mounted = mount_empty_image(deadline);
  SMITH_TRY(deadline.check());
  if (mounted) return {};
  return fail(
      Cause::system,
      "an image needs an overlay, and the file system of {} holds none ({}); NFS, Lustre and another overlay do "
      "not.\nTo fix it: set SMITH_SCRATCH to a folder on a local ext4, XFS or Btrfs disk",
      scratch_folder().string(), mounted.error().message);
}

}  // namespace smith::workspace
