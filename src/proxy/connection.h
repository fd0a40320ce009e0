#pragma once

#include <functional>

#include "proxy/rules.h"

namespace smith::proxy {

/// Why a request went nowhere.
struct Failure {
  enum class Kind { host_not_allowed, address_not_public, unreachable };

  Kind kind = Kind::host_not_allowed;
  Endpoint target;
  std::string detail;  ///< The address that is not public, or why the host could not be reached.

  [[nodiscard]] std::string text() const;
  bool operator==(const Failure&) const = default;
};

/// What a connection needs from its proxy.
struct ConnectionContext {
  const Rules& rules;
  std::function<bool(const Endpoint&)> is_allowed;  ///< It may wait for the user.
  std::function<void(Failure)> note;
};

/// Serves one client: a tunnel, or a single request. `socket` must not block. With `target`, the client has dialled
/// that endpoint without knowing of a proxy, and gets a tunnel to it at once.
void serve_connection(int socket, const std::optional<Endpoint>& target, const ConnectionContext& context,
                      const Deadline& deadline);

}  // namespace smith::proxy
