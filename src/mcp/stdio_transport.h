#pragma once

#include "base/child.h"
#include "mcp/server.h"
#include "mcp/transport.h"

/// The client's transports that need no HTTP.
namespace smith::mcp {

/// Connects to a server that is already running and sends one message per line. `server` is an object that keeps the
/// server alive, such as its jail. It is destroyed after the socket is closed.
std::unique_ptr<Transport> over_socket(Fd socket, std::shared_ptr<void> server = {});

/// Starts `command` as the server, outside any jail. If it dies, the error quotes the end of its standard error.
/// Destruction closes its input, waits a moment, and then signals its whole process group.
Result<std::unique_ptr<Transport>> over_child(Command command);

/// Calls `server` directly. Each handler runs on the thread that makes the request, under that request's deadline.
std::unique_ptr<Transport> in_process(Server server);

/// An opener for a connection that cannot be made a second time.
Opener only_once(std::unique_ptr<Transport> transport);

}  // namespace smith::mcp
