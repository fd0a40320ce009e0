#pragma once

#include "cli/flags.h"
#include "sandbox/setup.h"

namespace smith::cli {

/// Adds the flags of every command that runs Python.
inline void add_sandbox_flags(const Flags& command, sandbox::Options& options) {
  Flags flags = command.group("Sandbox");
  flags.add("--sandbox-config", "FILE", options.config_file, "Allowed imports, folders and limits, as JSON");
  flags.add("--python", "PATH", options.python, "The CPython (3.10+) or virtual environment to run code in");
  flags.add("--allow-read", "DIR", options.allow_read, "A folder that the code may read; may repeat");
  flags.add("--container", "docker|podman", options.container, "Put a container around the sandbox",
            {"docker", "podman"});
}

}  // namespace smith::cli
