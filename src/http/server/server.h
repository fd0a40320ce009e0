#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/deadline.h"
#include "http/client.h"
#include "http/server/listener.h"

namespace smith::http {

struct ServerRequest {
  std::string method;
  std::string path;
  Headers headers;
  std::string body;

  [[nodiscard]] std::string header(std::string_view name) const;
};

/// The destination of a streamed response body.
struct Stream {
  std::function<void(std::string_view)> write;  ///< Does nothing once the client has gone.
  Cancellation client_gone;
};

struct ServerResponse {
  int status = 200;
  Headers headers;
  std::string body;
  /// If set, this streams the body from a thread of its own. The body ends when it returns.
  std::function<void(const Stream&)> produce;
};

/// Both functions are called on many threads at once.
struct Handlers {
  /// Called before the body is read. If it returns a response, that is sent and the body is discarded.
  std::function<std::optional<ServerResponse>(const ServerRequest&)> check_headers;
  std::function<ServerResponse(const ServerRequest&)> handle;
  size_t max_body_bytes = 1 << 20;  ///< A longer body gets 413.
};

/// Serves, with a thread for each connection, until the deadline. It then waits for the handlers that are running.
Result<> serve(const Listener& listener, const Handlers& handlers, const Deadline& until);

}  // namespace smith::http
