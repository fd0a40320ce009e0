#pragma once

#include <memory>
#include <set>

#include "proxy/stream.h"

struct ssl_ctx_st;

namespace smith::proxy {

/// A certificate authority that lives only in memory. With it the proxy ends TLS for a few hosts itself, which it must
/// do to add a login that the client never holds. Any thread may use it.
class Authority {
 public:
  /// Each of `hosts` is an `Endpoint::host`.
  static Result<Authority> make(const std::set<std::string>& hosts);

  /// What a client must trust, as PEM.
  [[nodiscard]] const std::string& certificate() const { return certificate_; }
  /// Does the server's half of a handshake. `socket` must not block, and must outlive the result.
  [[nodiscard]] Result<std::unique_ptr<Stream>> accept(int socket, const Deadline& deadline) const;

 private:
  std::shared_ptr<ssl_ctx_st> context_;
  std::string certificate_;
};

}  // namespace smith::proxy
