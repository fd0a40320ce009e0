#include "frontends/cli/options/stored_settings.h"

#include "base/text.h"
#include "llm/local/label.h"
#include "llm/wire/provider.h"

namespace smith::cli {
namespace {

/// Whether `--model LABEL` alone leads to `api_url`.
bool is_reached_by_name(const std::string& label, const std::string& api_url) {
  if (local::is_label(label) || label.starts_with("ollama/")) return true;
  const llm::Providers providers = llm::load_providers().value_or(llm::Providers{});
  const auto provider = providers.find(label.substr(0, label.find('/')));
  return contains(label, "/") && provider != providers.end() && provider->second.base_url.starts_with(api_url);
}

/// The first journals have no `settings`, but most of them show elsewhere.
Result<RunSettings> derived_settings(const session::History& history) {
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

}  // namespace

Result<RunSettings> settings_of(const session::History& history) {
  const Json& settings = history.started.settings;
  return (settings.is_null() ? derived_settings(history) : schema::read<RunSettings>(settings))
      .context("the journal's settings");
}

bool keeps_model(const RunSettings& stored, const llm::ModelSettings& typed) {
  return !stored.model.empty() && (typed.model.empty() || typed.model == stored.model);
}

bool keeps_mcp_folder(const RunSettings& stored, const McpOptions& typed) {
  const bool keeps_a_server =
      !stored.mcp_stdio.empty() || !stored.mcp_config.empty() || (typed.urls.empty() && !stored.mcp_server.empty());
  std::error_code ignored;
  return keeps_a_server && typed.commands.empty() && typed.config_files.empty() &&
         fs::is_directory(stored.mcp_folder, ignored);
}

}  // namespace smith::cli
