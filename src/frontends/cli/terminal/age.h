#pragma once

#include <chrono>
#include <string>

namespace smith::cli {

/// "just now", "5 min ago", "3 h ago", "40 days ago".
std::string age_of(std::chrono::system_clock::time_point time);

}  // namespace smith::cli
