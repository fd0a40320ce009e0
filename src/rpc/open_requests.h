#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/deadline.h"
#include "rpc/message.h"

namespace smith::rpc {

/// The requests that we have received and not yet answered, so that their sender can cancel them. Any thread may use
/// it.
class OpenRequests {
 public:
  /// Fails if the id is in use, or if too many requests are open.
  Result<Cancellation> begin(const Json& id);
  void end(const Json& id);

  /// An id that is not open is ignored.
  void cancel(const Json& id) const;
  void cancel_all() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Cancellation> requests_;
};

}  // namespace smith::rpc
