#pragma once

#include "frontends/cli/arguments/flags.h"
#include "sandbox/python/setup.h"

namespace smith::cli {

/// Adds the flags of every command that runs Python.
void add_sandbox_flags(const Flags& command, sandbox::Options& options);

/// `options`, with the files of the other flags that may hold the user's keys.
sandbox::Options with_private_files(sandbox::Options options, const std::string& env_file,
                                    const std::vector<std::string>& mcp_configs);

/// Tells standard error of each wall whose lack weakens the sandbox.
void warn_about(const jail::Walls& walls);

}  // namespace smith::cli
