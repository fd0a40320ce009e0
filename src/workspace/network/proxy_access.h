#pragma once

#include <map>

#include "workspace/view/jailed.h"

namespace smith::workspace {

/// How a jail with no route out reaches a proxy. It listens on its own loopback and hands the sockets out, so the proxy
/// has no address on the host, and no other jail can reach it.
struct ProxyAccess {
  std::vector<int> ports;
  std::map<std::string, std::string> variables;  ///< They override all others.
  std::function<void(std::vector<Fd>)> serve;    ///< Gets a socket for each port, before the command starts.
  Watched questions;
};

}  // namespace smith::workspace
