#pragma once

#include "base/result.h"
#include "base/text.h"

namespace smith {

/// Lists names for a message, as in "a, b, c, d, e, and 2 more".
inline std::string first_few(std::vector<std::string> names) {
  constexpr size_t kShown = 5;
  if (const size_t count = names.size(); count > kShown) {
    names.resize(kShown);
    names.push_back(fmt::format("and {} more", count - kShown));
  }
  return join(names, ", ");
}

}  // namespace smith
