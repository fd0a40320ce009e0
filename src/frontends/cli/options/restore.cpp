#include "frontends/cli/options/restore.h"

#include "base/text.h"
#include "benchmarks/registry.h"
#include "frontends/cli/options/model_options.h"
#include "frontends/cli/options/repo_task.h"
#include "frontends/cli/terminal/progress.h"
#include "journal/secret_mask.h"
#include "tasks/repository/task.h"

namespace smith::cli {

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

Result<llm::ModelOptions> restore_model(const RunSpec& typed, const RunSpec& stored) {
  RunSpec spec = SMITH_TRY(session::fill_from_stored(typed, stored, {SettingGroup::model}));
  llm::ModelOptions resolved = SMITH_TRY(resolve_model_options(spec.model));
  if (!session::keeps_model(stored, typed)) return resolved;
  // What the run left unset stays so, whatever the environment and config.toml say today.
  spec.model.variables = std::move(resolved.variables);
  spec.model.providers = std::move(resolved.providers);
  if (spec.model.price_file.empty()) spec.model.price_file = resolved.price_file;
  return spec.model;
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
