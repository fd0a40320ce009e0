#pragma once

#include <string_view>

#include "report/document/document.h"

namespace smith::report {

/// A collapsible block for each file of a patch in git's format. A large patch is cut to what a browser can show
/// easily, with a note on what was left out.
std::vector<Block> patch_blocks(std::string_view patch);

}  // namespace smith::report
