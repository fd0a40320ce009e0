#pragma once

#include "proxy/address.h"

namespace smith::proxy {

/// The user's own proxy, which connections go through in turn.
struct UserProxy {
  std::string for_http;
  std::string for_https;
  std::string exceptions;  ///< As in NO_PROXY: names with their subdomains, addresses, ranges, or `*`.

  /// Reads http_proxy, https_proxy, all_proxy and no_proxy, in lower case or else in upper case.
  static UserProxy from_environment();

  /// The URL of the proxy that leads to `target`. Empty for a direct connection.
  [[nodiscard]] std::string url_for(const Endpoint& target, bool is_plain_http) const;
};

}  // namespace smith::proxy
