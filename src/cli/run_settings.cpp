#include "cli/run_settings.h"

#include <algorithm>

#include "base/text.h"
#include "cli/progress.h"
#include "cli/sandbox_flags.h"
#include "llm/provider.h"
#include "local/label.h"
#include "run/secret_text.h"
#include "schema/codec.h"

namespace smith::cli {
namespace {

using run::unless_chosen;

/// The member `settings` of a journal. The names of the sampling settings are those of the member `sampling`.
struct RunSettings : run::ModelSettings {
  std::string env_file;

  std::string sandbox_config;
  std::string python;
  std::vector<std::string> allow_read;
  std::string container;

  std::vector<std::string> mcp_stdio;
  std::vector<std::string> mcp_server;
  std::vector<std::string> mcp_config;
  std::optional<double> mcp_timeout;
  std::string mcp_folder;

  std::vector<std::string> withheld;  ///< Flags.

  static constexpr auto fields() {
    using schema::optional;
    using T = RunSettings;
    return std::tuple_cat(ModelSettings::fields<T>(),
                          std::tuple{optional("env_file", &T::env_file), optional("sandbox_config", &T::sandbox_config),
                                     optional("python", &T::python), optional("allow_read", &T::allow_read),
                                     optional("container", &T::container), optional("mcp_stdio", &T::mcp_stdio),
                                     optional("mcp_server", &T::mcp_server), optional("mcp_config", &T::mcp_config),
                                     optional("mcp_timeout", &T::mcp_timeout), optional("mcp_folder", &T::mcp_folder),
                                     optional("withheld", &T::withheld)});
  }
};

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

/// Whether `--model LABEL` alone leads to `api_url`.
bool is_reached_by_name(const std::string& label, const std::string& api_url) {
  if (local::is_label(label) || label.starts_with("ollama/")) return true;
  const llm::Providers providers = llm::load_providers().value_or(llm::Providers{});
  const auto provider = providers.find(label.substr(0, label.find('/')));
  return contains(label, "/") && provider != providers.end() && provider->second.base_url.starts_with(api_url);
}

/// The first journals have no `settings`, but most of them show elsewhere.
Result<RunSettings> derived_settings(const run::History& history) {
  RunSettings settings;
  if (history.posed && history.posed->sampling.is_object())
    settings = SMITH_TRY(schema::read<RunSettings>(history.posed->sampling));
  const Json& sandbox = history.started.sandbox;
  if (sandbox.is_object()) {
    RunSettings same_names = SMITH_TRY(schema::read<RunSettings>(sandbox));
    // Only a Python that was chosen, or searched for, was asked for its version.
    if (!string_member(sandbox, "python_version").empty()) settings.python = same_names.python;
    settings.allow_read = same_names.allow_read;
    settings.container = same_names.container;
  }
  for (const Event& event : history.events) {
    const auto* sent = std::get_if<event::RequestSent>(&event);
    if (sent == nullptr) continue;
    settings.model = sent->model;
    if (!is_reached_by_name(sent->model, sent->api_url)) settings.base_url = sent->api_url;
    break;
  }
  return settings;
}

Result<RunSettings> settings_of(const run::History& history) {
  const Json& settings = history.started.settings;
  return (settings.is_null() ? derived_settings(history) : schema::read<RunSettings>(settings))
      .context("the journal's settings");
}

Result<> ask_if_withheld(const RunSettings& own, std::string_view flag, bool typed) {
  if (typed || std::ranges::find(own.withheld, flag) == own.withheld.end()) return {};
  return fail(Cause::input, "give {} again: its value may hold a secret, so the journal does not have it", flag);
}

}  // namespace

Json settings_for_journal(const ModelFlags& model, const sandbox::Options& sandbox, const McpOptions& mcp) {
  const run::ModelOptions& options = model.options;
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
    if (!run::may_hold_secret(value, options.variables)) return true;
    settings.withheld.emplace_back(flag);
    return false;
  };
  if (!may_keep("--base-url", options.base_url)) settings.base_url.clear();
  if (!may_keep("--extra-body", to_text(options.extra_body))) settings.extra_body = Json();
  if (may_keep("--mcp-stdio", join(mcp.commands, " ; "))) settings.mcp_stdio = mcp.commands;
  if (may_keep("--mcp-server", join(mcp.urls, " "))) settings.mcp_server = mcp.urls;
  return schema::write(settings);
}

Result<ModelFlags> recall_model(const run::History& history, const ModelFlags& typed) {
  RunSettings own = SMITH_TRY(settings_of(history));
  ModelFlags flags{.env_file = typed.env_file};
  run::ModelOptions& options = flags.options;
  options = SMITH_TRY(typed_model_options(typed));
  const bool same_model = !own.model.empty() && (options.model.empty() || options.model == own.model);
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

  run::ModelOptions resolved = SMITH_TRY(resolve_model_options(flags));
  if (!same_model) return ModelFlags{std::move(resolved), flags.env_file};
  // What the run left unset stays so, whatever the environment and config.toml say today.
  options.variables = std::move(resolved.variables);
  options.providers = std::move(resolved.providers);
  unless_chosen(options.price_file, resolved.price_file);
  return flags;
}

Result<sandbox::Options> recall_sandbox(const run::History& history, sandbox::Options typed) {
  const RunSettings own = SMITH_TRY(settings_of(history));
  unless_chosen(typed.config_file, own.sandbox_config);
  unless_chosen(typed.python, own.python);
  unless_chosen(typed.allow_read, own.allow_read);
  unless_chosen(typed.container, own.container);
  if (typed.container.empty() || typed.container == "docker" || typed.container == "podman") return typed;
  return fail(Cause::input, "the journal's container is neither docker nor podman");
}

Result<McpOptions> recall_mcp(const run::History& history, McpOptions typed) {
  const RunSettings own = SMITH_TRY(settings_of(history));
  SMITH_TRY(ask_if_withheld(own, "--mcp-stdio", !typed.commands.empty()));
  SMITH_TRY(ask_if_withheld(own, "--mcp-server", !typed.urls.empty()));
  if (typed.commands.empty()) {
    for (const std::string& command : own.mcp_stdio)
      progress_on_stderr().notice("Starting the run's MCP server: " + printable(command));
    if (std::error_code ignored; typed.config_files.empty() && fs::is_directory(own.mcp_folder, ignored))
      typed.folder = own.mcp_folder;
  }
  unless_chosen(typed.commands, own.mcp_stdio);
  unless_chosen(typed.urls, own.mcp_server);
  unless_chosen(typed.config_files, own.mcp_config);
  unless_chosen(typed.timeout, own.mcp_timeout);
  return typed;
}

Result<sandbox::Setup> recall_setup(const run::History& history, sandbox::Options recalled, bool config_was_typed,
                                    const Deadline& until) {
  // A file that the run once took keys from stays hidden, even after another has taken its place.
  for (const Event& event : history.events) {
    const auto* started = std::get_if<event::RunStarted>(&event);
    const auto* resumed = std::get_if<event::RunResumed>(&event);
    if (started == nullptr && resumed == nullptr) continue;
    const RunSettings past =
        schema::read<RunSettings>(started != nullptr ? started->settings : resumed->settings).value_or(RunSettings());
    recalled = with_private_files(std::move(recalled), past.env_file, past.mcp_config);
  }
  const Json& config = member(history.started.sandbox, "config");
  if (config_was_typed || config.is_null()) return sandbox::prepare(recalled, until);
  recalled.config_file.clear();
  sandbox::Setup setup = SMITH_TRY(sandbox::prepare(recalled, until));
  setup.config = SMITH_TRY(schema::read<sandbox::Config>(config).context("the journal's sandbox"));
  return setup;
}

}  // namespace smith::cli
