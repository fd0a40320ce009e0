#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace smith::tools {

/// The index in `lines` at which the text is most similar to `wanted`, ignoring indentation. It is absent if nothing
/// is similar enough to be worth showing.
std::optional<size_t> closest_lines(const std::vector<std::string_view>& lines,
                                    const std::vector<std::string_view>& wanted);

}  // namespace smith::tools
