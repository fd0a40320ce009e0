#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/deadline.h"
#include "http/client.h"
#include "http/server/listener.h"

namespace smith::http {

struct Incoming {
  std::string method;
  std::string path;
  Headers headers;
  std::string body;

  [[nodiscard]] std::string header(std::string_view name) const;
};

/// Where a body goes that is sent as it is made.
struct Stream {
  std::function<void(std::string_view)> write;  ///< Does nothing once the client has gone.
  Cancellation client_gone;
};

struct Outgoing {
  int status = 200;
  Headers headers;
  std::string body;
  /// If set, it makes the body, on a thread of its own. The body ends when it returns.
  std::function<void(const Stream&)> produce;
};

/// Both functions are called on many threads at once.
struct Site {
  /// Sees a request before its body is read. If it gives a response, the body is never kept.
  std::function<std::optional<Outgoing>(const Incoming&)> screen;
  std::function<Outgoing(const Incoming&)> handle;
  size_t max_body_bytes = 1 << 20;  ///< A longer body gets 413.
};

/// Serves, with a thread for each connection, until `until` comes. It then waits for the functions that are running.
Result<> serve(const Listener& listener, const Site& site, const Deadline& until);

}  // namespace smith::http
