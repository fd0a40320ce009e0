#pragma once

#include "llm/routing/model_source.h"

namespace smith::cli {

/// Fills in what the flags left open: from the environment, then the env file, then the user's config.toml.
Result<llm::ModelOptions> resolve_model_options(llm::ModelOptions options);

/// Whether resolved options name a model that runs on this machine.
bool is_local_model(const llm::ModelOptions& model);

}  // namespace smith::cli
