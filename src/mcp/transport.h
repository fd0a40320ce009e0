#pragma once

#include <functional>
#include <memory>

#include "base/deadline.h"
#include "mcp/protocol.h"

namespace smith::mcp {

/// An `Error::code`: the server has forgotten our session and did not run the request, so it is safe to send again.
inline constexpr int kSessionExpired = ESTALE;

/// A client's connection to one server. One thread uses it.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Sends a request under a new id and waits for its response. If `deadline` comes first, it cancels the request.
  virtual Result<Message> exchange(const Message& request, const Deadline& deadline) = 0;
  virtual Result<> notify(const Message& notification, const Deadline& deadline) = 0;
  /// Whether a failure has made the connection unusable.
  [[nodiscard]] bool broken() const { return broken_; }

 protected:
  void set_broken() { broken_ = true; }

 private:
  bool broken_ = false;
};

/// Makes a connection. A client calls it again when its connection has broken.
using Opener = std::function<Result<std::unique_ptr<Transport>>(const Deadline& deadline)>;

}  // namespace smith::mcp
