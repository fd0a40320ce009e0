#pragma once

#include "workspace/view/host_backend.h"

namespace smith::workspace {

/// A workspace is an overlay on the snapshot. The large parts, which the snapshot leaves out, are shown through a
/// second overlay on the user's own tree.
class OverlayBackend : public HostBackend {
 public:
  using HostBackend::HostBackend;

  /// Finds the large parts, and mounts a workspace as a trial. Fails if overlays cannot be used here.
  Result<> try_overlays(TreeScan& tree, const Deadline& deadline);
  Result<> prepare(TreeScan& tree, const Deadline& deadline) { return write_snapshot(tree, large_, false, deadline); }
  [[nodiscard]] const LargeParts& large_parts() const { return large_; }
  [[nodiscard]] std::optional<Origin> origin_of(const WorkspaceTree& tree) const override;

 private:
  Result<jail::SharedTree> mount_tree(const Deadline& deadline) override;
  [[nodiscard]] DiffSources diff_sources(const WorkspaceTree& tree) const override;
  [[nodiscard]] bool fits_root() const override { return true; }
  [[nodiscard]] bool covers_root() const override { return true; }
  Result<> keep_setup(const WorkspaceTree& tree) override;

  Result<jail::SharedTree> mount_overlays(const Deadline& deadline) const;
  /// These three are mounted in `folder`, which is a workspace's.
  [[nodiscard]] jail::Overlay large_parts_overlay(const fs::path& folder) const;
  [[nodiscard]] jail::Overlay fresh_large_parts(const fs::path& folder) const {
    return {folder / "large-origin", large_lowers_};
  }
  [[nodiscard]] jail::Overlay base_after_setup(const fs::path& folder) const { return {folder / "base", lowers_}; }

  std::vector<std::string> lowers_;
  LargeParts large_;
  std::vector<std::string> large_lowers_;
  bool is_set_up_ = false;
};

}  // namespace smith::workspace
