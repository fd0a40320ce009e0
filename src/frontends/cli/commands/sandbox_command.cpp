#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <csignal>

#include "base/environment.h"
#include "base/io.h"
#include "base/text.h"
#include "base/text_file.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/mcp_servers.h"
#include "frontends/cli/options/spec_flags.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/line_editor.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/progress.h"
#include "sandbox/python/python.h"
#include "session/out_dir.h"

namespace smith::cli {
namespace {

constexpr size_t kMaxScriptBytes = 1 << 20;
constexpr size_t kStatementOutputBytes = 4 << 20;
/// When this much output is unread, a script pauses between two statements, so the wait counts against no time limit.
constexpr size_t kMaxUnreadOutputBytes = 8 << 20;

struct SandboxArguments {
  std::string config;
  RunSpec spec;
};

// A statement's value goes to standard output, and an error to standard error.
void show_ending(const Execution& execution) {
  if (execution.output.empty()) return;
  const auto write = execution.end == StepEnd::completed ? write_to_stdout : write_to_stderr;
  write(execution.output + "\n");
}

// Each top-level statement is a step, so that one which is killed is undone and the next still runs.
Result<int> run_script(sandbox::Python& python, const std::string& script, const Deadline& until) {
  const sandbox::Frame ends = SMITH_TRY(python.call("runner.script", "statement_ends", {script}, until));
  if (ends.empty() || ends.front() != "ok") {
    show_ending({StepEnd::refused, ends.empty() ? "" : printable(ends.back())});
    return kExitNotSolved;
  }
  const std::vector<std::string_view> lines = split(script, '\n');
  int exit_code = kExitSolved;
  size_t next_line = 0;
  for (size_t at = 1; at < ends.size(); ++at) {
    size_t end = 0;
    std::from_chars(ends[at].data(), ends[at].data() + ends[at].size(), end);
    std::string statement(next_line, '\n');  // So that a traceback has the script's own line numbers.
    for (; next_line < std::min(end, lines.size()); ++next_line) statement.append(lines[next_line]) += '\n';
    if (at + 1 < ends.size()) statement += "pass";  // As in a step, only the last expression is shown.

    SMITH_TRY(wait_for_stdout(until, kMaxUnreadOutputBytes));
    Execution execution = SMITH_TRY(python.run(statement, until));
    if (execution.end == StepEnd::undone || execution.end == StepEnd::lost) {
      execution.output.insert(0, fmt::format("Line {}: ", end));
    }
    show_ending(execution);
    if (execution.end != StepEnd::completed) exit_code = kExitNotSolved;
    if (const std::optional<int> status = python.exit_status()) return *status;
    if (execution.end == StepEnd::raised || execution.end == StepEnd::refused) return exit_code;
  }
  const Result<sandbox::Frame> joined = python.call("runner.script", "finish", {}, until);
  if (joined) return exit_code;
  if (joined.error().cause != Cause::input) return fail(joined.error());
  show_ending({StepEnd::undone, "A thread was still running. " + joined.error().message});
  return kExitNotSolved;
}

std::atomic<const Cancellation*> running_statement = nullptr;

void cancel_running_statement(int /*signal*/) {
  if (const Cancellation* statement = running_statement) statement->request();
}

// Gives nothing at Ctrl-D.
Result<std::optional<std::string>> read_statement(LineEditor& editor, sandbox::Python& python, const Deadline& until) {
  std::vector<std::string> lines;
  while (true) {
    std::optional<std::string> line = SMITH_TRY(editor.read(lines.empty() ? ">>> " : "... "));
    if (!line) return std::nullopt;
    lines.push_back(std::move(*line));
    // In pasted code, an empty line does not end a block.
    if (int pasted = 0; lines.size() > 1 && ::ioctl(STDIN_FILENO, FIONREAD, &pasted) == 0 && pasted > 0) continue;
    const std::string source = join(lines, "\n");
    const sandbox::Frame state = SMITH_TRY(python.call("runner.script", "completeness", {source}, until));
    if (state != sandbox::Frame{"more"}) return source;
  }
}

Result<int> run_prompt(sandbox::Python& python, const Deadline& until) {
  // Here Ctrl-C ends a statement, and not the program.
  struct sigaction on_interrupt{};
  on_interrupt.sa_handler = cancel_running_statement;
  ::sigaction(SIGINT, &on_interrupt, nullptr);
  LineEditor editor(state_folder() / "sandbox_history");
  while (!python.exit_status()) {
    ignore(wait_for_stdout(until));  // The line editor writes its prompt directly.
    const auto statement = read_statement(editor, python, until);
    if (!statement || !*statement) write_to_stdout("\n");
    SMITH_TRY(until.check());
    if (!statement && statement.error().cause == Cause::system) return fail(statement.error());
    if (!statement) continue;
    if (!*statement || **statement == "exit" || **statement == "quit") break;

    const Cancellation stop;
    running_statement = &stop;
    const Result<Execution> execution = python.run(**statement, until.or_when(stop));
    running_statement = nullptr;
    if (!execution && !stop.requested()) return fail(execution.error());
    show_ending(execution.value_or(Execution{StepEnd::undone, "\nInterrupted, and undone."}));
  }
  return python.exit_status().value_or(kExitSolved);
}

Result<int> with_files_saved(Result<int> exit_code, sandbox::Python& python, const sandbox::Setup& setup) {
  const session::SavedFiles saved = SMITH_TRY(session::save_left_files(python, setup));
  for (const std::string& warning : saved.warnings) write_to_stderr("smith: warning: " + warning + "\n");
  return exit_code;
}

Result<int> open_sandbox(SandboxArguments& arguments, const Deadline& until) {
  if (!arguments.config.empty() && !arguments.spec.sandbox.config_file.empty()) {
    return fail(Cause::input, "name one config: CONFIG.json or --sandbox-config");
  }
  if (!arguments.config.empty()) arguments.spec.sandbox.config_file = arguments.config;
  if (arguments.config.ends_with(".py")) {
    return fail(Cause::input, "a script goes to standard input: smith sandbox < {}", as_shell_word(arguments.config));
  }
  const sandbox::Setup setup = SMITH_TRY(sandbox::prepare(session::sandbox_options(arguments.spec), until));
  const std::vector<mcp::OutsideServer> servers = SMITH_TRY(outside_servers(arguments.spec.mcp));
  mcp::McpToolbox tools;
  SMITH_TRY(tools.add(servers, until));
  for (const std::string& warning : tools.warnings()) progress_on_stderr().notice(warning);
  const Cancellation reader_gone;
  const auto pass_on = [&](std::string_view text) {
    write_to_stdout(text);
    if (!wait_for_stdout(until, SIZE_MAX)) reader_gone.request();
  };
  sandbox::Python python(
      setup,
      {.tools = &tools, .output_bytes = kStatementOutputBytes, .on_output = pass_on, .use = sandbox::Use::prompt});
  const jail::Walls walls = SMITH_TRY(python.start(until));
  warn_about(walls);

  if (::isatty(STDIN_FILENO) != 0) {
    write_to_stderr("Python in a sandbox. dir() lists what is here, Ctrl-C undoes a statement, Ctrl-D leaves.\n");
    return with_files_saved(run_prompt(python, until), python, setup);
  }
  std::string bytes = SMITH_TRY(read_all(STDIN_FILENO, kMaxScriptBytes, until).context("the script"));
  const std::string script = SMITH_TRY(decode_text(std::move(bytes), kMaxScriptBytes).context("the script"));
  const std::string valid = valid_utf8(script);
  if (const auto bad = std::ranges::mismatch(script, valid).in1; valid != script)
    return fail(Cause::input, "the script: line {} is not UTF-8; save it as that",
                1 + std::count(script.begin(), bad, '\n'));
  Result<int> exit_code = run_script(python, script, until.or_when(reader_gone));
  if (reader_gone.requested()) return fail(Cause::system, "cannot write to standard output");
  return with_files_saved(std::move(exit_code), python, setup);
}

}  // namespace

void add_sandbox_command(Flags& smith) {
  const auto arguments = std::make_shared<SandboxArguments>();
  Flags flags = smith.command("sandbox", "Run Python in the sandbox: a prompt on a terminal, a script on a pipe");
  flags.examples({"# A Python prompt", "smith sandbox", "# A script, with a package from your own environment",
                  "smith sandbox --python .venv --allow-import numpy < script.py"});
  flags.add("config", "CONFIG.json", arguments->config, "Allowed imports, folders and limits");
  add_spec_flags(flags, arguments->spec, {SettingGroup::sandbox, SettingGroup::files, SettingGroup::mcp});
  flags.action([arguments](const Deadline& until) { return open_sandbox(*arguments, until); });
}

}  // namespace smith::cli
