#pragma once

#include <string>

#include "frontends/cli/arguments/syntax.h"

namespace smith::cli {

/// The page smith(1), in roff: packaging/manual_page.in, with each command and its arguments put in.
std::string manual_page_of(const CommandSyntax& program);

}  // namespace smith::cli
