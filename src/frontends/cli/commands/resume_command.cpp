#include <memory>

#include "benchmarks/registry.h"
#include "eval/folder.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/budget_flags.h"
#include "frontends/cli/options/cache_settings.h"
#include "frontends/cli/options/run_folder.h"
#include "frontends/cli/options/run_settings.h"
#include "frontends/cli/options/sandbox_flags.h"
#include "frontends/cli/terminal/progress.h"
#include "frontends/cli/trust/grants.h"
#include "frontends/cli/views/shown_run.h"

namespace smith::cli {
namespace {

struct ResumeFlags {
  std::string run;
  std::string output;
  bool trust = false;
  RepoFlags repo;
  BudgetFlags budget;
  ModelFlags model;
  sandbox::Options sandbox;
  McpOptions mcp;

  [[nodiscard]] bool change_task() const {
    RepoFlags others = repo;
    others.apply = false;
    return others.any_given();
  }
  [[nodiscard]] bool change_settings() const {
    return change_task() || !model.options.model.empty() || !model.extra_body.empty() ||
           settings_for_journal(model, sandbox, mcp) != settings_for_journal({}, {}, {});
  }
};

/// A run that is over is only shown again. It needs no key, no server, no Python and no secret.
Result<int> show_ended_run(const session::StoredRun& run, const ResumeFlags& flags, session::SessionOptions options,
                           const benchmarks::Context& context, const Deadline& until) {
  const Result<sandbox::Setup> no_setup = fail(Cause::system, "the run has changed meanwhile; try again");
  const auto task = SMITH_TRY(benchmarks::recorded_task(run.state.started, context));
  if (flags.repo.apply && run.state.finished->outcome.solved() && !run.is_own && !flags.trust) {
    const Grants grants = grants_to_apply(member(run.state.finished->details, "repository"), flags.repo.repo);
    SMITH_TRY(ask_for_consent(run.folder, grants, until));
  }
  return run_and_show(task, no_setup, {}, std::move(options), flags.repo.apply, until);
}

Result<> ask_to_resume(const session::StoredRun& run, const ResumeFlags& flags, const Deadline& until) {
  if (run.is_own || flags.trust) return {};
  Grants grants = SMITH_TRY(grants_to_replay(run, flags.repo, flags.sandbox, flags.mcp));
  const Grants of_model = SMITH_TRY(grants_to_ask_model(run, flags.model));
  grants.insert(grants.end(), of_model.begin(), of_model.end());
  return ask_for_consent(run.folder, grants, until);
}

Result<int> resume_run(const ResumeFlags& flags, const Deadline& until) {
  const fs::path folder = SMITH_TRY(folder_of_run(flags.run));
  if (eval::is_evaluation(folder))
    return fail(Cause::input, "{} holds an evaluation. To go on with it, give its `smith eval` command again",
                folder.string());
  const session::StoredRun run = SMITH_TRY(session::StoredRun::read(folder));
  const benchmarks::Context context{image_cache, progress_on_stderr()};
  if (flags.repo.apply && member(run.state.started.task, "repository").is_null())
    return fail(Cause::input, "--apply is for a run on a repository");

  session::SessionOptions options{
      .limits = flags.budget.over(run.state.started.limits), .destination = {folder, flags.output}, .resume = true};
  if (!options.limits.cost_usd) options.limits.cost_usd = run.state.started.limits.cost_usd;
  if (ResumeFlags others = flags; run.state.ending().outcome.solved()) {
    others.repo.repo.clear();
    if (others.change_task())
      return fail(Cause::input,
                  "the run is solved, so another check or set-up would not be run. To try one on its steps, use `smith "
                  "replay`");
  }
  if (run.state.finished && session::is_over(run.state, options.limits, {}) &&
      (run.state.finished->outcome.solved() || !flags.change_settings()))
    return show_ended_run(run, flags, std::move(options), context, until);

  SMITH_TRY(ask_to_resume(run, flags, until));
  const auto task = SMITH_TRY(recall_task(run, flags.repo, context));
  const ModelFlags model = SMITH_TRY(recall_model(run, flags.model));
  const sandbox::Options sandbox = SMITH_TRY(recall_sandbox(run, flags.sandbox));
  const McpOptions mcp = SMITH_TRY(recall_mcp(run, flags.mcp));
  options.settings = settings_for_journal(model, sandbox, mcp);
  if (flags.change_task()) options.settings["task"] = task.info.definition;
  options.servers = SMITH_TRY(outside_servers(mcp));
  const Result<sandbox::Setup> setup = recall_setup(run, with_private_files(sandbox, model.env_file, mcp.config_files),
                                                    !flags.sandbox.config_file.empty(), until);
  if (!session::steps_with_code(run.state).empty() && !journal::has_writer(folder / journal::kFileName))
    progress_on_stderr().notice("Running the finished steps again, to rebuild the run's state.");
  return run_and_show(task, setup, model.options, std::move(options), flags.repo.apply, until);
}

}  // namespace

void add_resume_command(Flags& smith) {
  const auto flags = std::make_shared<ResumeFlags>();
  Flags command = smith.command("resume", "Go on with a run that was stopped, killed or out of budget");
  command.add("run", "RUN", flags->run, "The run's folder");
  command.require("run");
  command.add("--output", "FILE", flags->output, "Write the report here too");
  add_trust_flag(command, flags->trust);
  add_repo_flags(command, flags->repo);
  add_verdict_flags(command, flags->repo);
  add_budget_flags(command, flags->budget);
  add_model_flags(command, flags->model);
  add_sandbox_flags(command, flags->sandbox);
  add_mcp_flags(command, flags->mcp);
  command.footer(
      "A flag that is left out keeps the run's own setting. A budget is for the whole run, with what it has spent.\n\n"
      "Examples:\n"
      "  smith resume RUN\n"
      "  smith resume RUN --max-steps 100\n\n"
      "Exit codes are those of `smith run`.");
  command.action([flags](const Deadline& until) { return resume_run(*flags, until); });
}

}  // namespace smith::cli
