#include "tasks/repository/tools.h"

#include "base/io.h"
#include "base/text.h"
#include "mcp/stdio_transport.h"

namespace smith::tasks {
namespace {

Result<std::string> run_tests_tool(RepoWork& work, const Deadline& deadline) {
  if (work.repo().check().empty())
    return fail(Cause::input, "no check was given; run the project's tests with run_command");
  const checks::CheckResult result = SMITH_TRY(work.check_workspace(deadline));
  return checks::describe_check(result);
}

Result<std::string> get_patch_tool(const RepoWork& work, const Deadline& deadline) {
  const workspace::diff::Changes changes = SMITH_TRY(work.changes(deadline));
  if (changes.left_out.empty()) return changes.patch;
  // Above the diff, where a program that applies it skips text.
  return fmt::format("Left out, as too large or unreadable: {}\n{}", first_bytes(join(changes.left_out, ", "), 500),
                     changes.patch);
}

}  // namespace

mcp::Opener jailed_tools(const workspace::Workspace& place, std::weak_ptr<jail::Jail>& latest) {
  return [&place, &latest](const Deadline& deadline) -> Result<std::unique_ptr<mcp::Transport>> {
    SocketPair sockets = SMITH_TRY(make_socket_pair());
    jail::Jail jail = SMITH_TRY(place.serve_tools(sockets.theirs.get(), deadline));
    auto shared = std::make_shared<jail::Jail>(std::move(jail));
    latest = shared;
    return mcp::over_socket(std::move(sockets.ours), std::move(shared));
  };
}

mcp::Server trusted_tools(RepoWork& work) {
  mcp::Server server("repository");
  const char* about_tests = work.repo().check().empty() ? "Unavailable: no check was given." : "Runs the check.";
  server.add_tool<mcp::NoArguments>(
      {"run_tests", about_tests, {}},
      [&work](const mcp::NoArguments&, const mcp::Call& call) { return run_tests_tool(work, call.deadline); });
  server.add_tool<mcp::NoArguments>(
      {"get_patch", "A diff of all changes so far.", {.read_only = true, .idempotent = true}},
      [&work](const mcp::NoArguments&, const mcp::Call& call) { return get_patch_tool(work, call.deadline); });
  return server;
}

}  // namespace smith::tasks
