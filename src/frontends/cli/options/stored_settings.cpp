#include "frontends/cli/options/stored_settings.h"

namespace smith::cli {

Result<RunSettings> settings_of(const session::StoredRun& run) {
  const Json& settings = run.state.started.settings;
  if (!settings.is_object())
    return fail(Cause::input, "the journal in {} has no settings, so its run cannot go on", run.folder.string());
  return schema::read<RunSettings>(settings).context("the journal's settings");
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
