#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.h"

namespace smith::workspace {

/// What a jail needs, beyond the system's own folders, to run a project's programs as the user's shell would.
struct Toolchains {
  std::vector<std::string> folders;  ///< Of the host, to be shown read-only at their own paths.
  std::vector<std::string> path;     ///< The entries of PATH, in order.
  std::map<std::string, std::string> variables;
  /// The folders of the project, relative to its top, that an editable install has Python import from.
  std::vector<std::string> editable;
};

/// Looks at our own environment and at the top of the project. It runs nothing.
Toolchains find_toolchains(const fs::path& root);

}  // namespace smith::workspace
