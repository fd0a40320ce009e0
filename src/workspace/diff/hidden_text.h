#pragma once

#include <string_view>

namespace smith::workspace::diff {

/// What git shows in a workspace for each version of a hidden file. A file with this text never enters a patch.
inline constexpr std::string_view kHiddenText = "[smith hides the contents of this file]\n";

}  // namespace smith::workspace::diff
