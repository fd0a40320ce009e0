#pragma once

#include <vector>

#include "proxy/authority.h"
#include "proxy/request_head.h"
#include "proxy/user_proxy.h"

namespace smith::proxy {

/// The user's login for a package index. The proxy adds it to requests, so the client never holds it.
struct Login {
  Endpoint endpoint;
  bool uses_tls = true;
  std::string folder;  ///< The start of the paths that it is for. It ends with a slash.
  std::string authorization;
};

/// All that the proxy knows before its first connection.
struct Rules {
  /// What the user has named. An address that is not public is reached only if it is here as that address.
  std::vector<Endpoint> named;
  UserProxy user_proxy;
  std::string certificates;  ///< The authorities that the user trusts, as PEM.
  std::vector<Login> logins;
  std::optional<Authority> authority;  ///< For the hosts of the logins that use TLS.

  [[nodiscard]] bool may_reach(const Address& address, int port) const;
  [[nodiscard]] bool has_tls_login(const Endpoint& target) const;
  /// The Authorization header for a request, or nothing. A login is only for downloads from its own folder.
  [[nodiscard]] std::string authorization_for(const RequestHead& request, bool uses_tls) const;
};

}  // namespace smith::proxy
