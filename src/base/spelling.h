#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace smith {

/// "Did you mean NAME? ", for the first of `names` that is one slip of the fingers away from `typed`. Empty if none is.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& names);

}  // namespace smith
