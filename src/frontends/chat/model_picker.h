#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "llm/routing/model_choices.h"

namespace smith::chat {

/// Asks on the terminal which model to use: one of `choices`, or a typed name that `check` accepts. Gives nothing if
/// the user leaves.
Result<std::optional<std::string>> ask_for_model(const std::vector<llm::ModelChoice>& choices,
                                                 const std::function<Result<>(const std::string&)>& check,
                                                 const Deadline& until);

}  // namespace smith::chat
