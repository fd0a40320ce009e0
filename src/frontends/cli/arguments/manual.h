#pragma once

#include <string>

#include <CLI/CLI.hpp>

#include "schema/json.h"

namespace smith::cli {

/// The page smith(1), in roff: packaging/manual_page.in, with each command and its arguments put in.
std::string manual_page_of(const CLI::App& program);

/// The help of each command below `parent`, from which scripts/update-docs writes docs/reference/commands.md.
Json commands_as_json(const CLI::App& parent);

}  // namespace smith::cli
