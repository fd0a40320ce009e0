#pragma once

#include "frontends/cli/options/mcp_flags.h"
#include "llm/routing/model_settings.h"
#include "session/stored_run.h"

namespace smith::cli {

/// The member `settings` of a journal. The names of the sampling settings are those of the member `sampling`.
struct RunSettings : llm::ModelSettings {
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

/// The settings of the run's latest process.
Result<RunSettings> settings_of(const session::StoredRun& run);

/// Whether a run goes on with its own model, and so with its own server and fallbacks.
bool keeps_model(const RunSettings& stored, const llm::ModelSettings& typed);

/// Whether a run's MCP servers start in the folder where they first did. Servers that the user names anew do not.
bool keeps_mcp_folder(const RunSettings& stored, const McpOptions& typed);

}  // namespace smith::cli
