#pragma once

#include <string>
#include <string_view>

namespace smith::session {

/// `text` with a mark in place of each thing that differs between two runs of the same code: a duration with its unit,
/// a date with a time, a time of day, an object's address, and the name of a temporary file. It keeps its lines.
std::string mask_volatile(std::string_view text);

inline bool alike(std::string_view left, std::string_view right) {
  return left == right || mask_volatile(left) == mask_volatile(right);
}

}  // namespace smith::session
