#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace smith::swebench {

/// The files of a patch that can change which tests run or what their log says, each with why, as in
/// "conftest.py: configures the test runner". No script resets these. It is a flag for a reader, and proves nothing.
std::vector<std::string> find_tampering(std::string_view patch);

}  // namespace smith::swebench
