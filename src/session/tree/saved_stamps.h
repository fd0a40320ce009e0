#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "workspace/updates/updates.h"

namespace smith::session {

/// A run's note of how the user's tree stands, from which a later process can tell what has changed.
class SavedStamps {
 public:
  /// Reads the note in `folder`, if there is one.
  explicit SavedStamps(fs::path folder);

  [[nodiscard]] bool exists() const { return head_.has_value(); }
  /// Where HEAD was.
  [[nodiscard]] std::string head() const { return head_.value_or(""); }
  /// The files in which `tree` differs from the note. One with no fingerprint is judged by its size and time.
  [[nodiscard]] std::set<std::string> changed_in(const workspace::Updates& tree) const;

  /// Replaces the note. Files are read for their fingerprints only until `patience` ends, and a later call goes on.
  Result<> save(const workspace::Updates& tree, const Deadline& patience);
  /// Whether the last `save` ran out of patience.
  [[nodiscard]] bool lacks_fingerprints() const { return lacks_fingerprints_; }

 private:
  struct File {
    int64_t size = 0;
    int64_t modified_ns = 0;
    int64_t changed_ns = 0;
    std::string fingerprint;

    [[nodiscard]] bool has_size_and_time_of(const workspace::FileStamp& stamp) const;
    [[nodiscard]] bool is_untouched(const workspace::FileStamp& stamp) const;
  };

  fs::path folder_;
  std::optional<std::string> head_;
  std::map<std::string, File> files_;
  bool lacks_fingerprints_ = false;
};

}  // namespace smith::session
