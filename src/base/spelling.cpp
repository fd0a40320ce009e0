#include "base/spelling.h"

#include <algorithm>

#include <fmt/format.h>

namespace smith {
namespace {

/// Whether one letter was added, dropped, changed, or swapped with its neighbour.
bool is_one_slip(std::string_view a, std::string_view b) {
  while (!a.empty() && b.starts_with(a.front())) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  while (!a.empty() && b.ends_with(a.back())) {
    a.remove_suffix(1);
    b.remove_suffix(1);
  }
  if (a.size() == 2 && b.size() == 2) return a[0] == b[1] && a[1] == b[0];
  return std::max(a.size(), b.size()) == 1;
}

}  // namespace

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& names) {
  const auto near = std::ranges::find_if(names, [&](const std::string& name) { return is_one_slip(typed, name); });
  return near == names.end() ? "" : fmt::format("Did you mean {}? ", *near);
}

}  // namespace smith
