#pragma once

#include <optional>
#include <string>
#include <string_view>

/// Finds why two texts differ although they look alike.
namespace smith::tools {

/// The index of the line at which `text` has `wanted`, if white space and invisible characters are ignored.
std::optional<size_t> line_but_for_spaces(std::string_view text, std::string_view wanted);

/// A sentence on where `wanted` parts from `excerpt`, such as "Line 3 has a tab where old_str has a space."
/// `first_line` is the excerpt's index in its file. With `only_unusual`, it is empty for a difference within ASCII.
std::string describe_difference(std::string_view excerpt, size_t first_line, std::string_view wanted,
                                bool only_unusual);

}  // namespace smith::tools
