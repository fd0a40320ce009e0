#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/files.h"
#include "workspace/toolchains/host_cache.h"

namespace smith::workspace {

/// What a jail needs, beyond the system's own folders, to run a project's programs as the user's shell would.
struct Toolchains {
  std::vector<std::string> folders;  ///< Of the host, to be shown read-only at their own paths. Some are files.
  std::vector<std::string> path;     ///< The entries of PATH, in order.
  std::map<std::string, std::string> variables;
  std::map<std::string, std::string> offline;   ///< More variables, for every command but the set-up.
  std::vector<HostCache> caches;                ///< Each exists, and none lies in the project.
  std::optional<HostCache> python_environment;  ///< A virtual one that lies neither in the project nor in a cache.
  std::vector<std::string> secrets;             ///< Files of settings in the system's folders that hold a credential.
  std::vector<std::string> warnings;
  /// The folders of the project, relative to its top, that an editable install has Python import from.
  std::vector<std::string> editable;
};

/// Looks at our own environment and at the top of the project. It runs nothing. `manifests` are the survey's, and
/// `readable` are the other folders that the jail shows.
Toolchains find_toolchains(const fs::path& root, const std::set<std::string>& manifests,
                           const std::vector<std::string>& readable);

}  // namespace smith::workspace
