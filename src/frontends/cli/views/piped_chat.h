#pragma once

#include "frontends/cli/options/output_flags.h"
#include "frontends/conversation/conversation.h"

namespace smith::cli {

/// Holds a conversation whose input is not a terminal. Each line of standard input is a message or a slash command, and
/// is taken once the last has ended. Answers go to standard output, and the steps to standard error. `first_message`
/// comes before the lines, unless it is empty. Gives the exit code of the last line.
Result<int> chat_on_pipe(conversation::Options options, std::string first_message, const OutputFlags& shown,
                         const Deadline& until);

}  // namespace smith::cli
