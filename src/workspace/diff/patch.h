#pragma once

#include "workspace/diff/changes.h"
#include "workspace/diff/request.h"

namespace smith::workspace::diff {

Result<Changes> find_changes(const Folders& folders, const Request& request);

/// Applies a patch to the files in `tree`, byte for byte. One that does not fit is an input error.
Result<> apply_patch(const fs::path& tree, std::string_view patch);

}  // namespace smith::workspace::diff
