#pragma once

#include <optional>

#include "workspace/snapshot/snapshot.h"

/// The snapshot of a large tree is kept when its run ends, so that the next run copies only what has changed.
namespace smith::workspace {

/// Holds a folder for each tree. It lies beside the workspaces, so that a snapshot can be renamed into one and back.
fs::path snapshots_folder();

/// Removes one of its folders. It is no error if a run has just taken that.
Result<> remove_cached_snapshot(const fs::path& folder);

/// Moves a tree's snapshot out of the cache, and at its own end moves it back. So no two runs share one, and a crash
/// loses it. Any failure only means that the tree is copied afresh.
class CachedSnapshot {
 public:
  /// If the cache has a snapshot of `root`, it takes the place of the empty one in the project's `store`.
  CachedSnapshot(const fs::path& root, fs::path store);
  CachedSnapshot(const CachedSnapshot&) = delete;
  CachedSnapshot& operator=(const CachedSnapshot&) = delete;
  ~CachedSnapshot();

  /// Those of the snapshot that the cache had, if it had one.
  [[nodiscard]] const SnapshotVersions& versions() const { return versions_; }
  /// The snapshot is complete. Without this call it does not go to the cache.
  void note_taken(SnapshotFindings findings) { taken_ = std::move(findings); }

 private:
  [[nodiscard]] bool is_worth_keeping() const;
  [[nodiscard]] Result<> keep() const;

  fs::path entry_;
  fs::path store_;
  SnapshotVersions versions_;
  std::optional<SnapshotFindings> taken_;
};

}  // namespace smith::workspace
