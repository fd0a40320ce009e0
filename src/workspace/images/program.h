#pragma once

#include <functional>

#include "base/child.h"

namespace smith::images {

/// A program that gets our variables about registries, logins, engines and proxies, and no others.
Command image_command(std::vector<std::string> argv);

/// Runs a program, which is killed if this process dies. `watch` is called several times a second, and stops the
/// program by failing. Returns its standard output, or an error with the last lines that it printed.
Result<std::string> run_program(Command command, const Deadline& deadline, const std::function<Result<>()>& watch = {});

}  // namespace smith::images
