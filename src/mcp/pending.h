#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/deadline.h"
#include "mcp/protocol.h"

namespace smith::mcp {

/// One client's requests that are not yet answered, so that it can cancel them. Any thread may use it.
class Pending {
 public:
  /// Fails if the id is in use, or if the client has too many requests open.
  Result<Cancellation> begin(const Json& id);
  void end(const Json& id);

  /// Acts on a notification, if it cancels one of the requests.
  void hear(const Message& notification) const;
  void cancel_all() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Cancellation> requests_;
};

}  // namespace smith::mcp
