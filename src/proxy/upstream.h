#pragma once

#include <functional>
#include <memory>

#include "proxy/address.h"
#include "proxy/stream.h"

namespace smith::proxy {

/// A connection to make.
struct Route {
  Endpoint target;
  bool uses_tls = false;
  std::string proxy;              ///< If set, the URL of a proxy that tunnels to the target.
  std::string_view certificates;  ///< The authorities that TLS trusts, as PEM.
  /// If set, it judges each address just before a socket is opened for it, so no second lookup can give another.
  /// With a proxy, those are the proxy's addresses.
  std::function<bool(const Address&)> may_connect;
};

/// Resolves the name and connects. The error never holds a proxy's password.
Result<std::unique_ptr<Stream>> connect_upstream(const Route& route, const Deadline& deadline);

}  // namespace smith::proxy
