#include "base/random.h"

#include <sys/random.h>

#include <cerrno>
#include <cstdlib>

#include <fmt/format.h>

namespace smith {

std::string random_hex(size_t bytes) {
  std::string digits;
  while (digits.size() < 2 * bytes) {
    uint64_t word = 0;
    if (::getrandom(&word, sizeof word, 0) == sizeof word) {
      digits += fmt::format("{:016x}", word);
    } else if (errno != EINTR) {
      std::abort();  // Every kernel that we run on has the call, and a guessable token is worse than no token.
    }
  }
  digits.resize(2 * bytes);
  return digits;
}

}  // namespace smith
