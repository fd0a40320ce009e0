#pragma once

#include <memory>
#include <semaphore>
#include <string>

#include "frontends/mcp/sessions.h"
#include "http/server/listener.h"

namespace smith::frontends {

/// What `smith mcp` serves: the `python` tool, the manual, and for a repository its tools and its patch. Without a
/// repository, `run_tests` is that of MBPP.
class McpService {
 public:
  struct Options {
    RepositoryMaker repository;  ///< Gives null where there is no repository.
    bool many_clients = false;   ///< Then each session has a workspace of its own.
    mcp::SessionLimits limits;
  };

  /// Tries the sandbox and the repository, so that a fault shows now and not in a client. `setup` must outlive it.
  static Result<std::unique_ptr<McpService>> start(const sandbox::Setup& setup, Options options,
                                                   const Deadline& deadline);

  [[nodiscard]] const jail::Walls& walls() const { return walls_; }

  Result<> serve_stdio(const Deadline& until);
  Result<> serve_http(const http::Listener& listener, const std::string& token, const Deadline& until);

 private:
  McpService(const sandbox::Setup& setup, const Options& options, const std::shared_ptr<McpWorkspace>& first);

  void add_python_tool();
  void add_test_tool();
  void add_repository_tool(const mcp::McpFunction& function);
  void add_patch();
  Result<Json> run_python(const Json& params, const mcp::Call& call);

  const sandbox::Setup& setup_;
  bool has_repository_;
  bool many_clients_;
  mcp::SessionLimits limits_;
  std::counting_semaphore<> test_slots_;  ///< As many runs of tests at once as there may be sessions.
  McpSessions sessions_;
  mcp::Server server_;
  jail::Walls walls_;
};

}  // namespace smith::frontends
