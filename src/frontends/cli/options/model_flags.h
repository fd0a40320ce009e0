#pragma once

#include "frontends/cli/arguments/flags.h"
#include "llm/routing/model_source.h"

namespace smith::cli {

/// The model's flags, as they were typed.
struct ModelFlags {
  llm::ModelOptions options;
  std::string env_file;
  std::string extra_body;  ///< The text of `options.extra_body`.
};

/// Adds the flags of every command that calls a model.
void add_model_flags(const Flags& command, ModelFlags& flags);

/// What the flags alone say.
Result<llm::ModelOptions> typed_model_options(const ModelFlags& flags);

/// Fills in what the flags left open: from the environment, then the env file, then the user's config.toml.
Result<llm::ModelOptions> resolve_model_options(const ModelFlags& flags);

}  // namespace smith::cli
