#pragma once

#include <string>

namespace smith {

/// Unguessable text: `bytes` bytes from the kernel, as twice as many hex digits.
std::string random_hex(size_t bytes);

}  // namespace smith
