#pragma once

#include "workspace/view/survey.h"

namespace smith::workspace {

/// Makes the survey's build folders, in the copy `tree`, name the tree as `to` where they named it as `from`. A CMake
/// folder would otherwise go on building the user's own sources, or fail to find them. Times stay as they were.
Result<> relocate_builds(const fs::path& tree, const Survey& survey, const std::string& from, const std::string& to,
                         const Deadline& deadline);

}  // namespace smith::workspace
