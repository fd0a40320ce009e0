#include <memory>

#include "base/private_files.h"
#include "base/text.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/repo_task.h"
#include "frontends/cli/options/run_folder.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/terminal.h"
#include "frontends/cli/trust/grants.h"
#include "tasks/repository/apply_run.h"

namespace smith::cli {
namespace {

struct ApplyFlags {
  std::string run;
  std::string branch;
  bool reverse = false;
  bool force = false;
  bool trust = false;
};

/// The report names the tree to write, and someone else may have written the report.
Result<> ask_to_apply(const fs::path& folder, bool trust, const Deadline& until) {
  constexpr size_t kMaxAppliedReportBytes = 512 << 20;
  SMITH_TRY(session::check_run_files(folder));
  SMITH_TRY(check_plain_files(folder, {"report.json", "patch.diff"}));
  if (trust) return {};
  if (const std::optional<session::StoredRun> run = tasks::run_without_report(folder)) {
    const std::string tree = workspace::diff::encode_path(string_member(run->state.started.task, "repository"));
    const Grants grants = grants_to_apply(Json{{"path", tree}});
    return grants.empty() || run->is_own ? Result<>() : ask_for_consent(folder, grants, until);
  }
  const Json report = SMITH_TRY(read_json_file(folder / "report.json", kMaxAppliedReportBytes));
  // A benchmark's run has no tree of the user's to write, and is refused later.
  if (member(report, "benchmark") != "goal") return {};
  const Grants grants = grants_to_apply(member(report, "repository"));
  return grants.empty() || is_own_report(folder, report) ? Result<>() : ask_for_consent(folder, grants, until);
}

Result<> reverse_and_tell(const fs::path& folder, const Deadline& until) {
  const auto [tree, count, way_back] = SMITH_TRY(tasks::reverse_run(folder, until));
  tell_on_stderr(
      count == 0 ? "The run changed nothing, so there is nothing to reverse."
                 : fmt::format("Reversed the patch in {} in {}.", counted(static_cast<int64_t>(count), "file"), tree));
  if (!way_back.empty()) tell_on_stderr("To get it back: " + way_back);
  return {};
}

Result<> commit_and_tell(const fs::path& folder, const ApplyFlags& flags, const Deadline& until) {
  const tasks::CommittedRun done = SMITH_TRY(tasks::commit_run(folder, flags.branch, flags.force, until));
  if (done.commit.empty()) {
    tell_on_stderr("The run changed nothing, so there is nothing to commit.");
    return {};
  }
  tell_on_stderr(fmt::format("Committed {} on the new branch {}: {} {}",
                             counted(static_cast<int64_t>(done.files), "file"), flags.branch, done.commit.substr(0, 8),
                             done.subject));
  if (!done.warning.empty()) tell_on_stderr("warning: " + done.warning);
  if (!done.is_verified) tell_on_stderr(done.review.empty() ? "It is not verified." : "It is not verified. Review it:");
  for (const ReviewReason& reason : done.review)
    tell_on_stderr(fmt::format("  {}: {}", schema::name_of(reason.kind), reason.detail));
  return {};
}

}  // namespace

void add_apply_command(Flags& smith) {
  const auto flags = std::make_shared<ApplyFlags>();
  Flags command = smith.command("apply", "Write a run's patch to the tree that it was made for");
  command.examples({"# Write the newest patch to your files, and take it back", "smith apply last",
                    "smith apply last --reverse", "# Commit it on a new branch instead",
                    "smith apply last --branch fix-dates"});
  command.add("run", "RUN", flags->run, "The run's folder or name, or `last`");
  command.require("run");
  command.add("--branch", "NAME", flags->branch, "Commit it on a new branch, and leave your files and index alone");
  command.refuse_empty("--branch");
  command.add("--reverse", flags->reverse, "Take an applied patch back out of the tree");
  command.add("--force", flags->force, "Apply it even if it failed its check, is unfinished or was edited");
  add_trust_flag(command, flags->trust);
  command.footer("All of the patch is applied, or none. It is refused if one of its files has changed since the run.");
  command.action([flags](const Deadline& until) -> Result<int> {
    if (flags->reverse && !flags->branch.empty()) return fail(Cause::input, "--reverse cannot go with --branch");
    const fs::path folder = SMITH_TRY(folder_of_run(flags->run));
    SMITH_TRY(ask_to_apply(folder, flags->trust, until));
    const Result<> applied = flags->reverse          ? reverse_and_tell(folder, until)
                             : flags->branch.empty() ? apply_and_tell(folder, flags->force, until)
                                                     : commit_and_tell(folder, *flags, until);
    if (!applied && applied.error().code != EALREADY) return fail(applied.error());
    // The tree is as the user wants it, so a second call is no failure.
    if (!applied) tell_on_stderr(fmt::format("Nothing to do: {}.", applied.error().message));
    return kExitSolved;
  });
}

}  // namespace smith::cli
