#include "frontends/cli/options/run_settings.h"

#include <algorithm>

#include "base/secret_text.h"
#include "base/text.h"
#include "benchmarks/registry.h"
#include "frontends/cli/options/sandbox_flags.h"
#include "frontends/cli/options/stored_settings.h"
#include "frontends/cli/terminal/progress.h"
#include "journal/secret_mask.h"
#include "llm/local/label.h"
#include "schema/codec.h"

namespace smith::cli {
namespace {

using llm::unless_chosen;

std::string from_anywhere(const std::string& path) {
  std::error_code ignored;
  return path.empty() ? path : fs::absolute(path, ignored).string();
}

std::vector<std::string> from_anywhere(std::vector<std::string> paths) {
  for (std::string& path : paths) path = from_anywhere(path);
  return paths;
}

/// For what may be a name as well as a path.
std::string from_anywhere_if_there(const std::string& name) {
  std::error_code ignored;
  return fs::exists(name, ignored) ? from_anywhere(name) : name;
}

std::string model_from_anywhere(const std::string& model) {
  return model.starts_with(local::kLabelPrefix) ? local::label_of(from_anywhere_if_there(local::name_in(model)))
                                                : model;
}

Result<> ask_if_withheld(const RunSettings& own, std::string_view flag, bool typed) {
  if (typed || std::ranges::find(own.withheld, flag) == own.withheld.end()) return {};
  return fail(Cause::input, "give {} again: its value may hold a secret, so the journal does not have it", flag);
}

}  // namespace

Json settings_for_journal(const ModelFlags& model, const sandbox::Options& sandbox, const McpOptions& mcp) {
  const llm::ModelOptions& options = model.options;
  RunSettings settings;
  settings.fill_from(options);
  settings.model = options.model.empty() ? std::string(local::kBestLabel) : model_from_anywhere(options.model);
  for (std::string& name : settings.fallback_models) name = model_from_anywhere(name);
  settings.price_file = from_anywhere(options.price_file);
  settings.env_file = from_anywhere(model.env_file);
  settings.sandbox_config = from_anywhere(sandbox.config_file);
  settings.python = sandbox.container.empty() ? from_anywhere_if_there(sandbox.python) : sandbox.python;
  settings.allow_read = from_anywhere(sandbox.allow_read);
  settings.container = sandbox.container;
  settings.mcp_config = from_anywhere(mcp.config_files);
  settings.mcp_timeout = mcp.timeout;
  if (std::error_code ignored; !mcp.commands.empty() || !mcp.config_files.empty() || !mcp.urls.empty())
    settings.mcp_folder = mcp.folder.empty() ? fs::current_path(ignored).string() : mcp.folder;

  const auto may_keep = [&](const char* flag, const std::string& value) {
    if (!may_hold_secret(value, options.variables)) return true;
    settings.withheld.emplace_back(flag);
    return false;
  };
  if (!may_keep("--base-url", options.base_url)) settings.base_url.clear();
  if (!may_keep("--extra-body", to_text(options.extra_body))) settings.extra_body = Json();
  if (may_keep("--mcp-stdio", join(mcp.commands, " ; "))) settings.mcp_stdio = mcp.commands;
  if (may_keep("--mcp-server", join(mcp.urls, " "))) settings.mcp_server = mcp.urls;
  return schema::write(settings);
}

Result<ModelFlags> recall_model(const session::StoredRun& run, const ModelFlags& typed) {
  RunSettings own = SMITH_TRY(settings_of(run));
  ModelFlags flags{.env_file = typed.env_file};
  llm::ModelOptions& options = flags.options;
  options = SMITH_TRY(typed_model_options(typed));
  const bool same_model = keeps_model(own, options);
  if (same_model) {
    SMITH_TRY(ask_if_withheld(own, "--base-url", !options.base_url.empty()));
  } else {
    own.base_url.clear();
    own.fallback_models.clear();
    own.context_window.reset();
  }
  SMITH_TRY(ask_if_withheld(own, "--extra-body", !options.extra_body.is_null()));
  options.fill_from(own);
  // The keys may come from the environment this time, as when the file was a pipe.
  if (std::error_code ignored; fs::is_regular_file(own.env_file, ignored)) unless_chosen(flags.env_file, own.env_file);

  llm::ModelOptions resolved = SMITH_TRY(resolve_model_options(flags));
  if (!same_model) return ModelFlags{std::move(resolved), flags.env_file};
  // What the run left unset stays so, whatever the environment and config.toml say today.
  options.variables = std::move(resolved.variables);
  options.providers = std::move(resolved.providers);
  unless_chosen(options.price_file, resolved.price_file);
  return flags;
}

Result<sandbox::Options> recall_sandbox(const session::StoredRun& run, sandbox::Options typed) {
  const RunSettings own = SMITH_TRY(settings_of(run));
  unless_chosen(typed.config_file, own.sandbox_config);
  unless_chosen(typed.python, own.python);
  unless_chosen(typed.allow_read, own.allow_read);
  unless_chosen(typed.container, own.container);
  if (typed.container.empty() || typed.container == "docker" || typed.container == "podman") return typed;
  return fail(Cause::input, "the journal's container is neither docker nor podman");
}

Result<McpOptions> recall_mcp(const session::StoredRun& run, McpOptions typed) {
  const RunSettings own = SMITH_TRY(settings_of(run));
  SMITH_TRY(ask_if_withheld(own, "--mcp-stdio", !typed.commands.empty()));
  SMITH_TRY(ask_if_withheld(own, "--mcp-server", !typed.urls.empty()));
  if (typed.commands.empty()) {
    for (const std::string& command : own.mcp_stdio)
      progress_on_stderr().notice("Starting the run's MCP server: " + printable(command));
  }
  if (keeps_mcp_folder(own, typed)) typed.folder = own.mcp_folder;
  unless_chosen(typed.commands, own.mcp_stdio);
  unless_chosen(typed.urls, own.mcp_server);
  unless_chosen(typed.config_files, own.mcp_config);
  unless_chosen(typed.timeout, own.mcp_timeout);
  return typed;
}

Result<session::Task> recall_task(const session::StoredRun& run, const RepoFlags& typed,
                                  const benchmarks::Context& context) {
  if (member(run.state.started.task, "repository").is_null()) {
    if (typed.any_given())
      return fail(Cause::input, "--apply and the other flags for a repository are for a run on one");
    return benchmarks::recorded_task(run.state.started, context);
  }
  if (typed.no_repo) return fail(Cause::input, "--no-repo: this run works on a repository");
  tasks::RepoGoal goal = SMITH_TRY(schema::read<tasks::RepoGoal>(run.state.started.task).context("the journal's task"));
  goal = SMITH_TRY(with_repo_flags(std::move(goal), typed));
  for (const auto& [flag, command] : {std::pair{"--setup", goal.setup}, {"--check", goal.check}}) {
    if (!contains(command, journal::kRedacted) || command == trim(typed.setup) || command == trim(typed.check))
      continue;
    return fail(Cause::input, "give {} again: the journal has it without its secret, as {}", flag,
                as_shell_word(command));
  }
  return tasks::new_repo_task(goal, context.progress.notice);
}

Result<sandbox::Setup> recall_setup(const session::StoredRun& run, sandbox::Options recalled, bool config_was_typed,
                                    const Deadline& until) {
  // A file that the run once took keys from stays hidden, even after another has taken its place.
  for (const Json& settings : run.state.past_settings) {
    const RunSettings past = schema::read<RunSettings>(settings).value_or(RunSettings());
    recalled = with_private_files(std::move(recalled), past.env_file, past.mcp_config);
  }
  const Json& config = member(run.state.started.sandbox, "config");
  if (config_was_typed || config.is_null()) return sandbox::prepare(recalled, until);
  recalled.config_file.clear();
  sandbox::Setup setup = SMITH_TRY(sandbox::prepare(recalled, until));
  setup.config = SMITH_TRY(schema::read<sandbox::Config>(config).context("the journal's sandbox"));
  return setup;
}

}  // namespace smith::cli
