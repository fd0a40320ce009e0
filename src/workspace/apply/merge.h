#pragma once

#include "base/deadline.h"
#include "workspace/diff/version.h"

namespace smith::workspace {

/// The line that opens a conflict in a merged text. No other program writes it.
inline constexpr std::string_view kConflictMarker = "<<<<<<< smith's version";

struct Merged {
  bool is_clean = true;
  /// After a conflict it has both sides, between git's markers. Nothing if they are not both text or absent.
  std::optional<diff::Version> version;
};

/// Joins the changes that two sides have made to one file. It runs `git merge-file` on copies, outside any repository.
Result<Merged> merge_versions(const diff::Version& base, const diff::Version& ours, const diff::Version& users,
                              const Deadline& deadline);

}  // namespace smith::workspace
