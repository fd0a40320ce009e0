#pragma once

#include <future>
#include <memory>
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
  /// If the cache has a snapshot of `root`, it moves to its place in the project's `store`. Another thread then
  /// scans it.
  CachedSnapshot(const fs::path& root, fs::path store, const Deadline& deadline);
  CachedSnapshot(const CachedSnapshot&) = delete;
  CachedSnapshot& operator=(const CachedSnapshot&) = delete;
  ~CachedSnapshot();

  /// Those of the snapshot that the cache had, if it had one.
  [[nodiscard]] const SnapshotVersions& versions() const { return versions_; }
  /// Waits for that thread. Call it once, before the snapshot is changed.
  std::unique_ptr<TreeScan> take_scan();
  /// The snapshot is complete. Without this call it does not go to the cache.
  void note_taken(SnapshotFindings findings) { taken_ = std::move(findings); }

 private:
  [[nodiscard]] bool is_worth_keeping() const;
  [[nodiscard]] Result<> keep() const;

  fs::path entry_;
  fs::path store_;
  SnapshotVersions versions_;
  std::optional<SnapshotFindings> taken_;
  std::unique_ptr<TreeScan> scan_;
  std::future<Result<>> scanning_;
};

}  // namespace smith::workspace
