#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace smith::chat {

/// What the user has typed, in this conversation and earlier ones. The file has a JSON string on each line, and only
/// its owner can read it. A file that cannot be read or written costs only the earlier entries.
class InputHistory {
 public:
  explicit InputHistory(fs::path file);

  /// An entry that is long, or seems to hold a secret, is kept for this conversation only.
  void add(const std::string& entry);

  /// The entry before the one that was last given. `typed` is what the input holds now: `newer` comes back to it.
  std::optional<std::string> older(const std::string& typed) { return older_with("", typed); }
  /// The same, among the entries that contain what had been typed before any was given.
  std::optional<std::string> older_match(const std::string& typed);
  std::optional<std::string> newer();

 private:
  std::optional<std::string> older_with(const std::string& part, const std::string& typed);
  Result<> save(const std::string& entry) const;

  fs::path file_;
  std::vector<std::string> entries_;
  size_t shown_ = 0;  ///< The size of `entries_` while the draft is shown.
  std::string draft_;
};

}  // namespace smith::chat
