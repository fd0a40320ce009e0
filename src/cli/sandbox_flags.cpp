#include "cli/sandbox_flags.h"

#include "cli/terminal.h"
#include "sandbox/python.h"

namespace smith::cli {

void add_sandbox_flags(const Flags& command, sandbox::Options& options) {
  Flags flags = command.group("Sandbox");
  flags.add("--sandbox-config", "FILE", options.config_file, "Allowed imports, folders and limits, as JSON");
  flags.add("--python", "PATH", options.python, "The CPython (3.10+) or virtual environment to run code in");
  flags.add("--allow-read", "DIR", options.allow_read, "A folder that the code may read; may repeat");
  flags.add("--container", "docker|podman", options.container, "Put a container around the sandbox",
            {"docker", "podman"});
}

void warn_about(const jail::Walls& walls) {
  for (const std::string& warning : sandbox::warnings_about(walls)) tell_on_stderr("smith: warning: " + warning);
}

}  // namespace smith::cli
