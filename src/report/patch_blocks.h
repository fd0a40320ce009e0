#pragma once

#include <string_view>

#include "report/document/document.h"

namespace smith::report {

/// A fold for each file of a patch in git's format. Of a large patch it shows what a browser takes with ease, and
/// says what it leaves out.
std::vector<Block> patch_blocks(std::string_view patch);

}  // namespace smith::report
