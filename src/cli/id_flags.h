#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace smith::cli {

/// The ids of a list such as "A, B".
std::vector<std::string> listed_ids(std::string_view list);

/// Those of every `--ids`. It is an input error if the flag was given and names none.
Result<std::vector<std::string>> ids_from_flags(const std::vector<std::string>& lists);

}  // namespace smith::cli
