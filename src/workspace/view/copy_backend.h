#pragma once

#include "workspace/view/host_backend.h"

namespace smith::workspace {

/// A workspace is a copy of the snapshot. It links to the packages that are installed in the user's tree.
class CopyBackend : public HostBackend {
 public:
  CopyBackend(ProjectState& project, HostResources host, std::string why)
      : HostBackend(project, std::move(host)), why_(std::move(why)), base_(snapshot()) {}

  Result<> prepare(TreeScan& tree, const Deadline& deadline) { return write_snapshot(tree, {}, true, deadline); }
  [[nodiscard]] std::string why_copied() const override { return why_; }
  /// Copies again only the files that have changed.
  Result<> reset(WorkspaceTree& tree, const Deadline& deadline) override;
  [[nodiscard]] std::optional<Origin> origin_of(const WorkspaceTree& /*tree*/) const override { return Origin{base_}; }

 private:
  Result<jail::SharedTree> mount_tree(const Deadline& deadline) override;
  Result<> fill_tree(WorkspaceTree& tree, const Deadline& deadline) override;
  [[nodiscard]] DiffSources diff_sources(const WorkspaceTree& /*tree*/) const override { return {base_}; }
  [[nodiscard]] bool fits_root() const override { return survey().installed.empty(); }
  [[nodiscard]] bool covers_root() const override { return host().has_namespaces && fits_root(); }
  Result<> keep_setup(const WorkspaceTree& tree) override;

  std::string why_;
  fs::path base_;  ///< What is copied: the snapshot, or the tree that the set-up left.
};

}  // namespace smith::workspace
