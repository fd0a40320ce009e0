#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "base/fd.h"
#include "frontends/acp/server.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/conversation_options.h"
#include "frontends/cli/options/mcp_servers.h"
#include "frontends/cli/options/model_options.h"
#include "frontends/cli/options/spec_flags.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/progress.h"
#include "frontends/cli/terminal/terminal.h"
#include "frontends/cli/trust/consent.h"
#include "session/stored_run.h"

namespace smith::cli {
namespace {

/// Gives the protocol a copy of a standard stream, and puts `other` in its place. So nothing else in this process or
/// its children can read or write the client's messages.
Result<Fd> take_stream(int stream, int other) {
  Fd taken(::fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (!taken || ::dup2(other, stream) < 0) return fail_errno("cannot take over a standard stream");
  return taken;
}

Result<mcp::OutsideServer> server_of_client(const acp::ClientServer& server, const fs::path& folder,
                                            const session::McpOptions& options) {
  if (server.type == "sse") return fail(Cause::input, "the SSE transport is not supported; use stdio or HTTP");
  if (server.command.empty() == server.url.empty()) return fail(Cause::input, "expected a command or a url");
  McpEntry entry{.name = server.name, .command = server.command, .args = server.args, .url = server.url};
  for (const auto& [name, value] : server.env) entry.env[name] = value;
  for (const auto& [name, value] : server.headers) entry.headers[name] = value;
  mcp::OutsideServer made = SMITH_TRY(outside_server(entry, folder));
  if (options.timeout) made.timeout = Seconds(*options.timeout);
  return made;
}

Result<std::vector<llm::ModelChoice>> models_on_offer(const llm::ModelOptions& typed, const Deadline& deadline) {
  const llm::ModelOptions resolved = SMITH_TRY(resolve_model_options(typed));
  return llm::find_model_choices(resolved, deadline);
}

/// The flags are the same for every session. One that has been allowed to spend more than they give must still load,
/// with nothing left, so that its next turn asks to raise the ceiling.
Result<conversation::Options> options_for_editor(ConversationFlags flags, const conversation::Request& request,
                                                 const Deadline& until) {
  if (!request.run.empty()) {
    const session::StoredRun run = SMITH_TRY(session::StoredRun::read(request.run));
    const Usage used = run.state.totals.usage();
    session::BudgetOptions& budget = flags.spec.budget;
    if (budget.steps) budget.steps = std::max<int64_t>(*budget.steps, run.state.other_steps + run.state.next_step - 1);
    if (budget.input_tokens) budget.input_tokens = std::max<int64_t>(*budget.input_tokens, used.input_tokens);
    if (budget.output_tokens) budget.output_tokens = std::max<int64_t>(*budget.output_tokens, used.output_tokens);
    if (budget.seconds) budget.seconds = std::max<double>(*budget.seconds, run.state.seconds);
    if (budget.cost_usd) budget.cost_usd = std::max<double>(*budget.cost_usd, used.cost_usd.value_or(0));
  }
  return conversation_options(flags, request, until);
}

Result<int> serve_acp(const ConversationFlags& flags, const Deadline& until) {
  SMITH_TRY(refuse_attempts(flags.spec));
  SMITH_TRY(check_output_spares_inputs(flags.destination.output, flags.spec));
  if (::isatty(STDIN_FILENO) != 0) {
    tell_on_stderr(
        "Serving the Agent Client Protocol on standard input and output, for an editor to start: see `smith acp "
        "--help`. Ctrl-D ends it.");
  }
  const Fd nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Fd input = SMITH_TRY(take_stream(STDIN_FILENO, nothing.get()));
  const Fd output = SMITH_TRY(take_stream(STDOUT_FILENO, STDERR_FILENO));
  const acp::ServerOptions options{
      .make_options = [&](const conversation::Request& request) { return options_for_editor(flags, request, until); },
      .make_server = [&](const acp::ClientServer& server,
                         const fs::path& folder) { return server_of_client(server, folder, flags.spec.mcp); },
      .find_models = [&](const Deadline& deadline) { return models_on_offer(flags.spec.model, deadline); },
      .log = progress_on_stderr()};
  const Result<> served = acp::serve(input.get(), output.get(), options, until);
  if (until.cancelled()) return interrupted_exit_code();
  SMITH_TRY(served);
  return kExitSolved;
}

}  // namespace

void add_acp_command(Flags& smith) {
  const auto flags = std::make_shared<ConversationFlags>();
  Flags command = smith.command("acp", "Work inside an editor, by the Agent Client Protocol");
  command.examples({"# The command to put in your editor's settings", R"(smith acp --check "pytest -q" --max-cost 5)"});
  const auto add_path = [&](const char* name, const char* value, fs::path& path, const char* help) {
    const auto set = [&path](const std::string& word) {
      path = word;
      return Result<>();
    };
    command.add_parsed(name, value, set, help, false);
  };
  add_path("--output", "FILE", flags->destination.output, "Write the latest report here too");
  add_path("--run-dir", "DIR", flags->destination.folder, "The folder of the one new session that it then allows");
  add_trust_flag(command, flags->trust);
  add_spec_flags(command, flags->spec);
  command.footer(
      "An editor starts it by itself, and talks to it on standard input and output. Each session works on the project "
      "that the editor names, with these flags and a budget of its own. In Zed's settings:\n"
      "  {\"agent_servers\": {\"Smith\": {\"type\": \"custom\",\n"
      "    \"command\": \"smith\", \"args\": [\"acp\", \"--check\", \"pytest -q\"]}}}");
  command.action([flags](const Deadline& until) { return serve_acp(*flags, until); });
}

}  // namespace smith::cli
