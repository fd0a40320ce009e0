#pragma once

#include <string>
#include <string_view>

#include "protocol/outcome.h"
#include "schema/json.h"

/// How reports write their figures.
namespace smith::report {

/// "40 ms", "3.2 s", "2 min 5 s", "1 h 10 min".
std::string duration_text(double seconds);
/// "$0.0042", "$12.30".
std::string dollars(double amount);

/// "solved", "answered" if that is not verified, "out of steps".
std::string short_verdict(const Outcome& outcome);

/// The first line that is not blank, cut to `max_bytes`.
std::string gist_of(std::string_view text, size_t max_bytes);

/// Any value on one line, as in "steps 10, seconds 120". Nulls are left out.
std::string value_text(const Json& value);

/// "input_tokens" as "Input tokens".
std::string as_title(std::string_view name);

}  // namespace smith::report
