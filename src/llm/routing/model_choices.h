#pragma once

#include <string>
#include <vector>

#include "llm/routing/model_source.h"

namespace smith::llm {

struct ModelChoice {
  std::string model;  ///< As --model takes it. It ends in a slash where only the user knows the name.
  std::string note;   ///< Why it is on offer. It names a key's variable, and never holds the key.
};

/// What a user who has chosen no model could use: a model of each provider whose key is set, those that the servers on
/// this machine list, and the built-in one. The servers are the providers with a loopback address that need no key, or
/// those of them that SMITH_MODEL_SERVERS names. They get a second to answer, and are sent no key.
Result<std::vector<ModelChoice>> find_model_choices(const ModelOptions& options, const Deadline& deadline);

/// An input error if `model` names no provider, or one whose key or address is missing. It calls nobody.
Result<> check_model_choice(const std::string& model, const ModelOptions& options);

}  // namespace smith::llm
