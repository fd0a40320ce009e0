#pragma once

#include <string>
#include <string_view>

namespace smith::run {

/// `text` with a mark in place of each thing that differs between two runs of the same code: a duration with its unit,
/// a date with a time, a time of day, an object's address, and the name of a temporary file. It keeps its lines.
std::string without_accidents(std::string_view text);

inline bool alike(std::string_view left, std::string_view right) {
  return left == right || without_accidents(left) == without_accidents(right);
}

}  // namespace smith::run
