#pragma once

#include "mcp/server.h"
#include "mcp/transport.h"
#include "tasks/repository/work.h"

/// The arguments must outlive what is made from them.
namespace smith::tasks {

/// Connects to the file, search and command tools. Each connection has a jail of its own, which ends with it, so a
/// command that kills the tools costs only its own result.
/// `latest` is set to each new jail.
mcp::Opener jailed_tools(const workspace::Workspace& place, std::weak_ptr<jail::Jail>& latest);

/// `run_tests` and `get_patch`, which need the trusted side.
mcp::Server trusted_tools(RepoWork& work);

}  // namespace smith::tasks
