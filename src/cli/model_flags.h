#pragma once

#include "cli/flags.h"
#include "run/model_source.h"

namespace smith::cli {

/// The model's flags, as they were typed.
struct ModelFlags {
  run::ModelOptions options;
  std::string env_file;
  std::string extra_body;  ///< The text of `options.extra_body`.
};

/// Adds the flags of every command that calls a model.
void add_model_flags(const Flags& command, ModelFlags& flags);

/// What the flags alone say.
Result<run::ModelOptions> typed_model_options(const ModelFlags& flags);

/// Fills in what the flags left open: from the environment, then the env file, then the user's config.toml.
Result<run::ModelOptions> resolve_model_options(const ModelFlags& flags);

}  // namespace smith::cli
