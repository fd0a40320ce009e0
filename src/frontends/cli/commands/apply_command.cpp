#include <memory>

#include "base/private_files.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/repo_task.h"
#include "frontends/cli/options/run_folder.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/terminal.h"
#include "frontends/cli/trust/grants.h"

namespace smith::cli {
namespace {

struct ApplyFlags {
  std::string run;
  bool force = false;
  bool trust = false;
};

/// The report names the tree to write, and someone else may have written the report.
Result<> ask_to_apply(const fs::path& folder, bool trust, const Deadline& until) {
  constexpr size_t kMaxAppliedReportBytes = 512 << 20;
  SMITH_TRY(session::check_run_files(folder));
  SMITH_TRY(check_plain_files(folder, {"report.json", "patch.diff"}));
  if (trust) return {};
  const Json report = SMITH_TRY(read_json_file(folder / "report.json", kMaxAppliedReportBytes));
  // A benchmark's run has no tree of the user's to write, and is refused later.
  if (member(report, "benchmark") != "goal") return {};
  const Grants grants = grants_to_apply(member(report, "repository"));
  return grants.empty() || is_own_report(folder, report) ? Result<>() : ask_for_consent(folder, grants, until);
}

}  // namespace

void add_apply_command(Flags& smith) {
  const auto flags = std::make_shared<ApplyFlags>();
  Flags command = smith.command("apply", "Write a run's patch to the tree that it was made for");
  command.add("run", "RUN", flags->run, "The run's folder");
  command.require("run");
  command.add("--force", flags->force, "Apply it even if it failed its check, is unfinished or was edited");
  add_trust_flag(command, flags->trust);
  command.footer("All of the patch is applied, or none. It is refused if one of its files has changed since the run.");
  command.action([flags](const Deadline& until) -> Result<int> {
    const fs::path folder = SMITH_TRY(folder_of_run(flags->run));
    SMITH_TRY(ask_to_apply(folder, flags->trust, until));
    const Result<> applied = apply_and_tell(folder, flags->force, until);
    if (!applied && applied.error().code != EALREADY) return fail(applied.error());
    // The tree is as the user wants it, so a second call is no failure.
    if (!applied) tell_on_stderr(fmt::format("Nothing to do: {}.", applied.error().message));
    return kExitSolved;
  });
}

}  // namespace smith::cli
