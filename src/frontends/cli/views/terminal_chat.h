#pragma once

#include "frontends/conversation/conversation.h"
#include "llm/routing/model_source.h"

namespace smith::cli {

/// Whether someone types to standard input and watches standard output.
bool has_user_at_terminal();

/// If no flag, variable or setting names a model, asks for one and remembers it. Gives false if the user leaves.
Result<bool> make_sure_of_model(llm::ModelOptions& typed, const Deadline& until);

/// Holds a conversation on the terminal, and gives the exit code.
Result<int> chat_on_terminal(conversation::Options options, std::string first_message, const Deadline& until);

}  // namespace smith::cli
