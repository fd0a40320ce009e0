#pragma once

#include <string>

#include <CLI/CLI.hpp>

namespace smith::cli {

/// The page smith(1), in roff: packaging/manual_page.in, with each command and its arguments put in.
std::string manual_page_of(const CLI::App& program);

}  // namespace smith::cli
