#pragma once

#include <string_view>

#include "base/result.h"

namespace smith::tools {

/// Fails if `content`, which is to replace the text `old`, was made from a tool's result as it is shown: with line
/// numbers, an exit code or a mark where text was left out. A kind of mark that `old` has too is the file's own.
Result<> refuse_display_marks(std::string_view old, std::string_view content);

}  // namespace smith::tools
