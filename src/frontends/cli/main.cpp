#include <algorithm>
#include <csignal>

#include "base/running_clock.h"
#include "base/standard_streams.h"
#include "base/text.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/field_lists.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/screen.h"
#include "frontends/cli/terminal/terminal.h"
#include "frontends/cli/views/terminal_chat.h"

namespace smith::cli {
namespace {

constexpr const char* kSummary =
    "A coding agent that runs its model's Python in a sandbox, within a budget, and verifies the answer.";

void add_commands(Flags& smith) {
  add_chat_command(smith);
  add_run_command(smith);
  add_resume_command(smith);
  add_runs_command(smith);
  add_replay_command(smith);
  add_apply_command(smith);
  add_sandbox_command(smith);
  add_acp_command(smith);
  add_mcp_command(smith);
  add_eval_command(smith);
  add_grade_command(smith);
  add_report_command(smith);
  add_cache_command(smith);
  add_doctor_command(smith);
  add_completion_command(smith);
  smith.examples({"# Talk about the project that you are in", "smith",
                  "# Fix a bug, and write the verified patch to your files",
                  R"(smith run "fix the date parser" --check "pytest -q" --model PROVIDER/NAME)", "smith apply last",
                  "# See what works on this machine", "smith doctor"});
  smith.footer(
      "`smith COMMAND --help` shows what a command takes, `smith --version` the version, and `man smith` the files "
      "and the variables.");
}

/// Whether there are no words, or they begin with a conversation's flag or first message. A message must have a space,
/// so that a mistyped command is not sent to a model.
bool names_no_command(const std::vector<std::string>& words) {
  if (words.empty() || contains(words[0], " ")) return true;
  return words[0].starts_with("--") && words[0] != "--help" && words[0] != "--version";
}

Result<int> run_command_line(std::vector<std::string> words, const Deadline& until) {
  if (words == std::vector<std::string>{"__fields"}) {
    write_to_stdout(field_lists_as_json() + "\n");
    return 0;
  }
  if (names_no_command(words) && has_user_at_terminal()) words.insert(words.begin(), "chat");
  const size_t width = std::max<size_t>(Screen().width(), 60);
  const Invocation invocation = SMITH_TRY(parse_command_line(kSummary, add_commands, std::move(words), width));
  if (const auto* action = std::get_if<Action>(&invocation)) return (*action)(until);
  write_to_stdout(std::get<std::string>(invocation));
  return 0;
}

int show_error(const Error& error) {
  tell_on_stderr("smith: " + error.message);
  return exit_code_of(error);
}

int run_program(int argc, char** argv) {
  const Deadline until = watch_for_interruption();
  const Result<int> code = run_command_line({argv + std::min(argc, 1), argv + argc}, until);
  const int exit_code = code ? *code : show_error(code.error());
  const Result<> written = finish_output(until);
  // A reader that has seen enough, such as `head`, is no failure.
  if (written || !code || written.error().code == EPIPE) return exit_code;
  if (written.error().cause == Cause::cancelled) return interrupted_exit_code();
  const int failure = show_error(written.error());
  ignore(finish_output(until));
  return failure;
}

}  // namespace
}  // namespace smith::cli

int main(int argc, char** argv) {
  smith::open_closed_standard_streams();
  smith::watch_for_suspension();
  // A closed pipe, a file size limit or a parent's habits must show as errors, not end a run before its report.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  return smith::cli::run_program(argc, argv);
}
