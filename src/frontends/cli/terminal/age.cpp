#include "frontends/cli/terminal/age.h"

#include <cstdint>

#include <fmt/format.h>

namespace smith::cli {

std::string age_of(std::chrono::system_clock::time_point time) {
  const int64_t minutes = std::chrono::floor<std::chrono::minutes>(std::chrono::system_clock::now() - time).count();
  if (minutes < 1) return "just now";
  if (minutes < 60) return fmt::format("{} min ago", minutes);
  const int64_t hours = minutes / 60;
  return hours < 48 ? fmt::format("{} h ago", hours) : fmt::format("{} days ago", hours / 24);
}

}  // namespace smith::cli
