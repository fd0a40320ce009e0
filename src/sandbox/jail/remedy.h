#pragma once

#include <string>

namespace smith::jail {

/// What would let `smith-box` use user namespaces on this host, which refuses them.
std::string namespaces_fix();

}  // namespace smith::jail
