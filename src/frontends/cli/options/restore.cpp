#include "frontends/cli/options/restore.h"

#include "base/text.h"
#include "benchmarks/registry.h"
#include "frontends/cli/options/model_options.h"
#include "frontends/cli/options/repo_task.h"
#include "frontends/cli/terminal/progress.h"
#include "frontends/cli/trust/grants.h"
#include "journal/secret_mask.h"
#include "tasks/repository/task.h"

namespace smith::cli {
namespace {

Result<llm::ModelOptions> restore_model(const RunSpec& typed, const RunSpec& stored) {
  if (!typed.model.system_prompt.empty() && typed.model.system_prompt != stored.model.system_prompt)
    return fail(Cause::input, "--system-prompt: a run keeps the one that it began with. Start a new run for another.");
  RunSpec spec = SMITH_TRY(session::fill_from_stored(typed, stored, {SettingGroup::model}));
  llm::ModelOptions resolved = SMITH_TRY(resolve_model_options(spec.model));
  if (!session::keeps_model(stored, typed)) return resolved;
  // What the run left unset stays so, whatever the environment and config.toml say today.
  spec.model.variables = std::move(resolved.variables);
  spec.model.providers = std::move(resolved.providers);
  if (spec.model.price_file.empty()) spec.model.price_file = resolved.price_file;
  return spec.model;
}

}  // namespace

Result<session::Task> restore_task(const session::StoredRun& run, const RunSpec& typed, const RunSpec& stored,
                                   const benchmarks::Context& context) {
  if (member(run.state.started.task, "repository").is_null()) {
    if (has_repo_flags(typed))
      return fail(Cause::input, "--apply and the other flags for a repository are for a run on one");
    return benchmarks::recorded_task(run.state.started, context);
  }
  if (typed.repo.no_repo) return fail(Cause::input, "--no-repo: this run works on a repository");
  const session::RepoGoal goal = SMITH_TRY(resolve_repo_goal(typed, stored));
  for (const auto& [flag, command] : {std::pair{"--setup", goal.setup}, {"--check", goal.check}}) {
    if (!contains(command, journal::kRedacted) || command == trim(typed.repo.setup) ||
        command == trim(typed.repo.check))
      continue;
    return fail(Cause::input, "give {} again: the journal has it without its secret, as {}", flag,
                as_shell_word(command));
  }
  return tasks::new_repo_task(goal, context.progress.notice);
}

Result<RunSpec> restore_sandbox_and_mcp(const RunSpec& typed, const RunSpec& stored) {
  RunSpec spec = SMITH_TRY(
      session::fill_from_stored(typed, stored, {SettingGroup::sandbox, SettingGroup::files, SettingGroup::mcp}));
  const std::string& container = spec.sandbox.container;
  if (!container.empty() && container != "docker" && container != "podman")
    return fail(Cause::input, "the journal's container is neither docker nor podman");
  if (typed.mcp.commands.empty()) {
    for (const std::string& command : stored.mcp.commands)
      progress_on_stderr().notice("Starting the run's MCP server: " + printable(command));
  }
  return spec;
}

bool changes_run(RunSpec typed, const session::SettingGroups& groups) {
  typed.repo.apply = typed.repo.no_repo = typed.model.refresh_prices = false;
  typed.budget = {};  // Limits are compared by their values.
  return session::any_chosen(typed, groups);
}

Result<RestoredRun> restore_run(const session::StoredRun& run, const RunSpec& typed, bool trust,
                                const benchmarks::Context& context, const Deadline& until) {
  const RunSpec stored = SMITH_TRY(session::stored_spec(run.state.started, typed));
  if (!run.is_own && !trust) {
    const Grants grants = SMITH_TRY(grants_to_resume(run, typed, stored));
    SMITH_TRY(ask_for_consent(run.folder, grants, until));
  }
  session::Task task = SMITH_TRY(restore_task(run, typed, stored, context));
  llm::ModelOptions model = SMITH_TRY(restore_model(typed, stored));
  RunSpec spec = SMITH_TRY(restore_sandbox_and_mcp(typed, stored));
  spec.model = std::move(model);
  Json settings = session::settings_for_journal(spec);
  if (changes_run(typed, session::repo_setting_groups())) settings["task"] = task.info.definition;
  return RestoredRun{std::move(task), std::move(spec), std::move(settings)};
}

Result<sandbox::Setup> restore_setup(const session::StoredRun& run, const RunSpec& spec, bool config_was_typed,
                                     const Deadline& until) {
  sandbox::Options options = session::sandbox_options(spec);
  // A file that the run once took keys from stays hidden, even after another has taken its place.
  for (const Json& settings : run.state.past_settings) {
    const Result<RunSpec> past = session::read_settings_in_journal(settings);
    if (!past) continue;
    for (const std::string& file : session::sandbox_options(*past).private_files) options.private_files.push_back(file);
  }
  const Json& config = member(run.state.started.sandbox, "config");
  if (!config_was_typed && !config.is_null()) {
    options.config = SMITH_TRY(schema::read<sandbox::Config>(config).context("the journal's sandbox"));
    options.config->lists_imports = member(run.state.started.sandbox, "lists_imports") != false;
  }
  return sandbox::prepare(options, until);
}

}  // namespace smith::cli
