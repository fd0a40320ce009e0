#include <csignal>
#include <cstdio>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/exit_code.h"

namespace smith::cli {
namespace {

void add_commands(Flags& smith) {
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
}

Result<int> run_program(int argc, char** argv) {
  const Action action = SMITH_TRY(parse_arguments(argc, argv, add_commands));
  Result<int> code = action(watch_for_interruption());
  if (code && std::fflush(stdout) != 0) return fail_errno("cannot write to standard output");
  return code;
}

}  // namespace
}  // namespace smith::cli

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
