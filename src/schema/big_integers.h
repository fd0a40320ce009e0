#pragma once

#include "schema/json.h"

namespace smith {

/// `parse_json` for values that are passed on. An integer beyond 64 bits is not rounded: it becomes a binary value that
/// holds its digits, and `to_text` writes those as the number that they were.
Result<Json> parse_json_exactly(std::string_view text);

}  // namespace smith
