#include <algorithm>
#include <csignal>
#include <cstdio>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/exit_code.h"
#include "cli/manual.h"
#include "cli/parser.h"

namespace smith::cli {
namespace {

CommandSyntax program_syntax() {
  CommandSyntax program{
      "smith", "A coding agent that runs its model's Python in a sandbox, within a budget, and verifies the answer."};
  Flags smith(program);
  add_run_command(smith);
  add_resume_command(smith);
  add_replay_command(smith);
  add_apply_command(smith);
  add_sandbox_command(smith);
  add_mcp_command(smith);
  add_eval_command(smith);
  add_grade_command(smith);
  add_report_command(smith);
  add_cache_command(smith);
  add_doctor_command(smith);
  add_completion_command(smith);
  smith.footer(
      "Examples:\n"
      "  smith doctor\n"
      "  smith run \"How many primes are below a million?\" --no-repo\n"
      "  smith run \"fix the date parser\" --check \"pytest -q\" --model PROVIDER/NAME\n\n"
      "`smith COMMAND --help` shows what a command takes, `smith --version` the version, and `man smith` the files "
      "and the variables.");
  return program;
}

Result<Action> choose_action(const std::vector<std::string>& words) {
  const CommandSyntax program = program_syntax();
  // These two are for the shells and the build, and no help shows them.
  const std::string first = words.empty() ? "" : words.front();
  if (first == "__complete") return printing(completions_of(program, {words.begin() + 1, words.end()}));
  if (first == "__manual") return printing(manual_page_of(program));
  return parse_arguments(program, words);
}

Result<int> run_program(int argc, char** argv) {
  const Action action = SMITH_TRY(choose_action({argv + std::min(argc, 1), argv + argc}));
  Result<int> code = action(watch_for_interruption());
  if (code && std::fflush(stdout) != 0) return fail_errno("cannot write to standard output");
  return code;
}

}  // namespace
}  // namespace smith::cli

// GnuTLS asks this when it is loaded. libcurl brings it in for protocols that we never use, and whoever does use it
// starts it by a call.
extern "C" int _gnutls_global_init_skip() { return 1; }

int main(int argc, char** argv) {
  // A closed pipe, a file size limit or a parent's habits must show as errors, not end a run before its report.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  const smith::Result<int> code = smith::cli::run_program(argc, argv);
  if (code) return *code;
  std::fprintf(stderr, "smith: %s\n", smith::printable(code.error().message).c_str());
  return smith::cli::exit_code_of(code.error());
}
