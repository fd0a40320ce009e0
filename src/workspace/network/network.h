#pragma once

#include <map>

#include "sandbox/jail/policy.h"

namespace smith::workspace {

/// Gives a jail the host's network, with the host's name service, certificates and proxies. It adds to `variables`
/// only those that are not set.
void grant_network(jail::Policy& policy, std::map<std::string, std::string>& variables);

}  // namespace smith::workspace
