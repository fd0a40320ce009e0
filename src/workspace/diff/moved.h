#pragma once

#include <set>

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

/// A file of the project's that is no longer at its path.
struct GoneFile {
  std::string path;
  bool was_ignored = false;  ///< It was tracked although a rule matched it.
};

/// The `ignored` new files that are `gone` ones in a new place. Without them, a patch would turn a move into a
/// deletion. A file that is also among the `kept` new ones was moved there, and its ignored copy does not count.
std::set<std::string> moved_among(const std::set<std::string>& ignored, const std::vector<std::string>& kept,
                                  const std::vector<GoneFile>& gone, const Folders& folders);

}  // namespace smith::workspace::diff
