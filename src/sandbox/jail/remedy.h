#pragma once

#include <string>

namespace smith::jail {

/// What would let `smith-box` use user namespaces here. `reason` is why a jail had none, from `Walls::missing`.
std::string namespaces_fix(const std::string& reason = "");

}  // namespace smith::jail
