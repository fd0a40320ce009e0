#pragma once

#include <string>
#include <string_view>

namespace smith {

/// Reads a name that git may have quoted as C does.
std::string unquoted_name(std::string_view text);

}  // namespace smith
