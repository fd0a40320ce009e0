#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace smith::tools {

/// Where in `lines` a run of `wanted.size()` lines is most like `wanted`, indentation aside. Nothing, if no run is
/// alike enough to be worth showing.
std::optional<size_t> closest_lines(const std::vector<std::string_view>& lines,
                                    const std::vector<std::string_view>& wanted);

}  // namespace smith::tools
