#pragma once

#include <string>
#include <vector>

#include "frontends/cli/arguments/syntax.h"

namespace smith::cli {

/// Stores `words`, the program's arguments, in the targets of the command that they name, and gives its action. For
/// `help` and --help, that is one that prints.
Result<Action> parse_arguments(const CommandSyntax& program, std::vector<std::string> words);

}  // namespace smith::cli
