#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/deadline.h"
#include "mcp/protocol.h"

namespace smith::mcp {

/// An `Error::code`: the server has forgotten our session and did not run the request, so it is safe to send again.
inline constexpr int kSessionExpired = ESTALE;

/// A client's connection to one server. One thread uses it.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Sends a request and waits for its response. If `deadline` comes first, it cancels the request.
  virtual Result<Message> exchange(const Message& request, const Deadline& deadline) = 0;
  virtual Result<> notify(const Message& notification, const Deadline& deadline) = 0;
  /// Whether a failure has left it of no further use.
  [[nodiscard]] virtual bool broken() const = 0;
};

/// Makes a connection. A client calls it again when its connection has broken.
using Opener = std::function<Result<std::unique_ptr<Transport>>(const Deadline& deadline)>;

/// What a server may send while it answers one request, notifications and noise included.
inline constexpr size_t kMaxExchangeBytes = 2 * kMaxMessageBytes;

/// Our response to a server's own request. We declare no capability, so only a ping is served.
Json answer_server(const Message& request);

/// The notification that cancels `request`, unless it is a handshake, which may not be cancelled.
std::optional<Message> cancellation_of(const Message& request);

}  // namespace smith::mcp
