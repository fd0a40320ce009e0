#pragma once

#include "workspace/snapshot/snapshot_cache.h"
#include "workspace/toolchains/toolchains.h"
#include "workspace/view/backend.h"
#include "workspace/view/layers.h"

namespace smith::workspace {

/// What the host offers to a project.
struct HostResources {
  Toolchains toolchains;
  std::vector<Layer> layers;               ///< The toolchains' caches, and then `layers_for_installs`.
  std::vector<fs::path> readable_secrets;  ///< The secrets in the folders of `Options::readable`.
  std::shared_ptr<CachedSnapshot> cached_snapshot;
  bool has_namespaces = false;  ///< False also if it was not tested, because no copy, set-up or port depends on it.
};

/// What the two back ends for a folder of the user's have in common. Their commands run with the host's toolchains.
class HostBackend : public Backend {
 public:
  HostBackend(ProjectState& project, HostResources host) : Backend(project), host_(std::move(host)) {}

  [[nodiscard]] jail::Hidden hidden() const override;
  [[nodiscard]] jail::Launch plain_launch(const WorkspaceTree& tree) const override;
  [[nodiscard]] std::string why_no_proxy(const WorkspaceTree& tree) const override;
  /// Runs `Options::setup` in a workspace, and keeps what it wrote for all later workspaces.
  Result<> run_setup(const Deadline& deadline);

 protected:
  /// Whether a workspace can be mounted at the user's own path for the tree. It cannot if it links to files there.
  [[nodiscard]] virtual bool fits_root() const = 0;
  /// Whether commands do find the workspace at that path, as well as at /testbed.
  [[nodiscard]] virtual bool covers_root() const = 0;
  /// Makes the changes to `tree`, in which the set-up has run, a part of all later workspaces.
  virtual Result<> keep_setup(const WorkspaceTree& tree) = 0;

  [[nodiscard]] const HostResources& host() const { return host_; }
  /// The user's tree as it was at the start, without its secrets and its large parts.
  [[nodiscard]] fs::path snapshot() const { return store() / diff::kSnapshot; }
  Result<> write_snapshot(TreeScan& tree, const LargeParts& large, bool is_for_copies, const Deadline& deadline);
  /// Mounts `overlays` in `folder`, and an overlay for each layer.
  Result<jail::SharedTree> mount_with_layers(jail::TreeFolder folder, std::vector<jail::Overlay> overlays,
                                             const Deadline& deadline) const;
  [[nodiscard]] bool has_mounted_layer(const jail::SharedTree& tree) const {
    return may_mount_layers() && tree.refused().size() < host_.layers.size();
  }
  /// Warns, the first time only, about each cache that has no overlay beside `tree`.
  void warn_of_read_only_caches(const jail::SharedTree& tree);
  /// Moves what the set-up wrote in `overlay` to the store, and puts it on top of `lowers`.
  Result<> keep_upper_layer(const jail::Overlay& overlay, std::vector<std::string>& lowers) const;

 private:
  [[nodiscard]] jail::Launch tools_jail(const WorkspaceTree& tree) const override;
  [[nodiscard]] Variables default_variables(const WorkspaceTree& tree, JailUse use) const override;
  [[nodiscard]] std::set<std::string> readable_folders() const;
  /// Removes the secrets that the set-up has made in `tree`, such as a `.env` that it filled in.
  Result<> remove_new_secrets(const WorkspaceTree& tree, const Deadline& deadline);
  [[nodiscard]] bool may_mount_layers() const {
    return options().container.empty() && !options().turns_namespaces_off();
  }
  /// Why the layer at `index` has no overlay beside `tree`. Empty if it has one.
  [[nodiscard]] std::string why_read_only(const jail::SharedTree& tree, size_t index) const;

  HostResources host_;
  bool has_warned_ = false;
};

}  // namespace smith::workspace
