#pragma once

#include <string>

#include "base/deadline.h"
#include "base/files.h"

namespace smith::tools {

/// What the project's own parser for this kind of file says is wrong with `bytes`. It is empty if nothing is, and
/// also where the language is unknown or its parser is not installed. None of the code runs.
std::string syntax_error(const fs::path& name, std::string_view bytes, const Deadline& deadline);

}  // namespace smith::tools
