#pragma once

#include "base/child.h"
#include "mcp/server.h"
#include "mcp/transport.h"

/// Connections that carry a message to a line.
namespace smith::mcp {

/// To a server that is already running, over a socket or a pair of pipes.
std::unique_ptr<Transport> over_socket(Fd socket);
std::unique_ptr<Transport> over_pipes(Fd from_server, Fd to_server);

/// Starts `command` as the server, outside any jail. The end of its standard error is quoted if it dies. Destruction
/// closes its input, waits a moment, and then signals its whole group.
Result<std::unique_ptr<Transport>> over_child(Command command);

/// Serves `server` on a thread of this process, across a socket pair. Destruction cancels its handlers and waits.
Result<std::unique_ptr<Transport>> over_thread(std::shared_ptr<const Server> server);

/// An opener for a connection that cannot be made a second time.
Opener only_once(std::unique_ptr<Transport> transport);

}  // namespace smith::mcp
