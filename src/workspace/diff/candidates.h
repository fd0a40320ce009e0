#pragma once

#include <functional>

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

struct Candidates {
  std::vector<std::string> paths;
  std::vector<std::string> excluded;  ///< The request's excluded paths at which the workspace has something.
};

/// Whether a folder is a build folder of CMake, cargo or Maven, judged by the names that it `has`. A folder that also
/// holds sources does not count.
bool is_build_folder(const std::function<bool(const char*)>& has);

/// The paths at which the workspace may differ from its base, judging by names and times alone. Under an overlay this
/// takes time in proportion to the changes. Build folders are passed over, the new ones too.
Candidates find_candidates(const Folders& folders, const Request& request);

/// When a file was last changed in any way, as `now_ns` counts. 0 if there is none.
int64_t changed_ns(const fs::path& path);

}  // namespace smith::workspace::diff
