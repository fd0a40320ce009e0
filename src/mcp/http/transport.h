#pragma once

#include "http/client.h"
#include "mcp/transport.h"

namespace smith::mcp {

/// Streamable HTTP. `endpoint` has the URL, and any headers or socket file that every request needs. Only a redirect
/// within the URL's origin is followed. Destruction ends a legacy session.
/// `own_token` is held back until the server asks for it as `serve_http` does, so that no other server is handed it.
std::unique_ptr<Transport> over_http(http::Request endpoint, std::string own_token = {});

}  // namespace smith::mcp
