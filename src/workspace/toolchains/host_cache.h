#pragma once

#include <string>
#include <vector>

namespace smith::workspace {

/// The home folder of a project's commands.
inline constexpr const char* kHome = "/home/smith";

/// A folder of the host that commands see copy-on-write: what they write goes to disk, and lasts as long as their
/// workspace. Where no overlay can be had it is read-only. It is empty if the host has no such folder.
struct HostCache {
  std::string source;
  std::string target;               ///< Where commands see it: its own path, or one below `kHome`.
  std::vector<std::string> hidden;  ///< Files and folders that are absent, as paths from `source`. No globs.
};

}  // namespace smith::workspace
