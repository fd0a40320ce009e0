#pragma once

#include <set>
#include <string>

#include "llm/wire/fault.h"

namespace smith::llm {

/// Which images a server takes, as far as its answers have shown.
struct ImageLimits {
  bool cannot_see = false;
  size_t most = 20;                ///< Anthropic takes only small images in a request with more.
  size_t most_bytes = 30'000'000;  ///< In base64. Anthropic takes a request of 32 MB.
  std::set<std::string> accepted;
  std::set<std::string> refused;
  int refusals = 0;

  /// Changes the limits so that the next request may pass. Gives false if the fault is not about images.
  bool learn(const Fault& fault, const Sent& sent);
};

}  // namespace smith::llm
