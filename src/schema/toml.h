#pragma once

#include <string>

#include "base/result.h"

namespace smith {

/// Converts TOML to JSON text. A line with more than `max_depth` dots is refused.
Result<std::string> toml_as_json(const std::string& text, int max_depth);

}  // namespace smith
