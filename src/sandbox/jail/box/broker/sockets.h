#pragma once

#include <vector>

#include "sandbox/jail/box/broker/call.h"
#include "sandbox/jail/box/plan.h"

namespace smith::jail {

/// Lets a jail bind and connect Unix stream sockets whose files lie in its own writable folders. Landlock does not
/// guard `connect`, and a caller can change an address after it was read. So the broker makes each call itself, with a
/// copy of the socket and of the address. Abstract names are the host's, and are refused.
class UnixSockets {
 public:
  /// `plan` must outlive it.
  explicit UnixSockets(const Plan& plan);

  /// Answers a `bind` or a `connect`.
  void answer(const BrokeredCall& call) const;

 private:
  [[nodiscard]] int bind_confined(const BrokeredCall& call, int socket, const std::string& path) const;

  const Plan& plan_;
  std::vector<Fd> writable_;  ///< Opened before the program could put a link in the place of one.
};

}  // namespace smith::jail
