#include <unistd.h>

#include <cstdio>

#include "base/environment.h"
#include "base/random.h"
#include "base/text.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/repo_task.h"
#include "frontends/cli/options/spec_flags.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/progress.h"
#include "frontends/cli/terminal/terminal.h"
#include "frontends/mcp/service.h"

namespace smith::cli {
namespace {

struct McpCommand {
  RunSpec spec;
  std::string address;
  std::optional<int64_t> max_sessions;
  std::optional<double> session_timeout;
  std::optional<double> evict_after;
};

/// Messages for the user go to standard error, since standard output is reserved for the protocol.
Result<> serve_mcp_on(const http::Listener& listener, frontends::McpService& service, const Deadline& until) {
  std::string token(trim(environment("SMITH_MCP_TOKEN").value_or("")));
  if (token.empty()) {
    token = random_hex(24);
    tell_on_stderr(
        fmt::format("Clients must send this header, which SMITH_MCP_TOKEN can fix:\nAuthorization: Bearer {}", token));
  }
  const std::string& address = listener.address();
  tell_on_stderr("Serving MCP at " + (listener.is_file() ? "unix:" + address : "http://" + address + "/mcp"));
  return service.serve_http(listener, token, until);
}

Result<int> serve_mcp(const McpCommand& command, const Deadline& until) {
  std::optional<http::Listener> listener;
  if (!command.address.empty()) {
    http::Listener opened = SMITH_TRY(http::Listener::open(command.address).context("--http"));
    listener.emplace(std::move(opened));
  }
  const sandbox::Setup setup = SMITH_TRY(sandbox::prepare(command.spec.sandbox, until));
  frontends::McpService::Options options{
      .repository = [&] { return repo_task("", command.spec, progress_on_stderr().notice); },
      .many_clients = listener.has_value()};
  if (command.max_sessions) options.limits.most = static_cast<size_t>(*command.max_sessions);
  if (command.session_timeout) options.limits.idle = Seconds(*command.session_timeout);
  if (command.evict_after) options.limits.evict_after = Seconds(*command.evict_after);
  const auto service = SMITH_TRY(frontends::McpService::start(setup, std::move(options), until));
  warn_about(service->walls());

  if (!listener && ::isatty(STDIN_FILENO) != 0) {
    tell_on_stderr(
        "Serving MCP on standard input and output, for a host to start: see `smith mcp --help`. Ctrl-D ends it.");
  }
  const Result<> served = listener ? serve_mcp_on(*listener, *service, until) : service->serve_stdio(until);
  if (until.cancelled()) return interrupted_exit_code();
  SMITH_TRY(served);
  return kExitSolved;
}

}  // namespace

void add_mcp_command(Flags& smith) {
  const auto command = std::make_shared<McpCommand>();
  Flags flags = smith.command("mcp", "Serve sandboxed Python and the repository tools to any MCP host");
  flags.examples({"# Only sandboxed Python, on standard input and output", "smith mcp --no-repo",
                  "# Also the tools that read, search and edit a private copy of a project",
                  R"(smith mcp --repo ~/project --check "pytest -q")", "# Over HTTP",
                  "smith mcp --no-repo --http 127.0.0.1:8765"});
  flags.add("--http", "HOST:PORT|SOCKET", command->address,
            "Serve at /mcp, on loopback or a socket file, not on stdio");
  flags.refuse_empty("--http");
  flags.add("--max-sessions", "N", command->max_sessions, "Sessions alive at once (default 32)", {1, 1000});
  flags.add("--session-timeout", "SECONDS", command->session_timeout, "When an idle session expires (default 1800)",
            {0.1, 1e8});
  flags.add("--evict-after", "SECONDS", command->evict_after,
            "When an idle session may give way to a new one in a full server (default 300)", {0, 1e8});
  add_spec_flags(flags, command->spec, {SettingGroup::workspace, SettingGroup::sandbox});
  flags.footer(
      "A host starts it by itself, given this in its settings:\n"
      "  {\"mcpServers\": {\"smith\": {\"command\": \"smith\", \"args\": [\"mcp\", \"--no-repo\"]}}}\n\n"
      "With --http, a client must send the token that is printed, or the one in SMITH_MCP_TOKEN.");
  flags.action([command](const Deadline& until) { return serve_mcp(*command, until); });
}

}  // namespace smith::cli
