#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "workspace/diff/request.h"
#include "workspace/secrets/secrets.h"

namespace smith::workspace {

/// Tells whether a secret may have appeared in some folders of a tree. After one walk, that takes only an `lstat` of
/// each folder, and of each file that is judged by what it holds.
class SecretWatch {
 public:
  /// Whether one of those has changed since `note_search`, or else since this object was made. The paths in `hidden`
  /// are passed over.
  Result<bool> has_changed(const fs::path& root, const std::vector<std::string>& folders,
                           const std::set<std::string>& hidden, const Secrets& secrets, const Deadline& deadline);
  /// The tree has been searched for secrets since the last call of `has_changed`.
  void note_search() { searched_ns_ = listed_ns_; }

 private:
  [[nodiscard]] bool is_any_changed(const fs::path& root) const;

  int64_t searched_ns_ = diff::now_ns();
  int64_t listed_ns_ = searched_ns_;
  std::vector<std::string> watched_;
};

}  // namespace smith::workspace
