#pragma once

#include <functional>
#include <string>

#include "http/server/listener.h"
#include "mcp/server.h"
#include "mcp/session_table.h"

namespace smith::mcp {

struct EndpointOptions {
  std::string token;  ///< The bearer token that every request must have. If empty, none is asked for.
  SessionLimits sessions{.most = 1024};
  /// Called when a legacy session and its last request have ended, so that its resources can be freed.
  std::function<void(const std::string& session)> on_session_end;
  /// Says whether a legacy session holds work that must not be lost to make room for another session.
  std::function<bool(const std::string& session)> holds_work;
};

/// Serves Streamable HTTP at /mcp, in both eras, until `until` comes. Handlers run on many threads at once.
///
/// So that no web page can reach it, a request's Origin must be loopback, and on TCP its Host too.
Result<> serve_http(const Server& server, const http::Listener& listener, const EndpointOptions& options,
                    const Deadline& until);

}  // namespace smith::mcp
