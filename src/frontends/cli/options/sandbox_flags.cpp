#include "frontends/cli/options/sandbox_flags.h"

#include "frontends/cli/terminal/terminal.h"
#include "sandbox/python/python.h"

namespace smith::cli {

void add_sandbox_flags(const Flags& command, sandbox::Options& options) {
  Flags flags = command.group("Sandbox");
  flags.add("--sandbox-config", "FILE", options.config_file, "Allowed imports, folders and limits, as JSON");
  flags.add("--python", "PATH", options.python, "The CPython (3.10+) or virtual environment to run code in");
  flags.add("--allow-read", "DIR", options.allow_read, "A folder that the code may read; may repeat");
  flags.add("--container", "docker|podman", options.container, "Put a container around the sandbox",
            {"docker", "podman"});
}

sandbox::Options with_private_files(sandbox::Options options, const std::string& env_file,
                                    const std::vector<std::string>& mcp_configs) {
  if (!env_file.empty()) options.private_files.push_back(env_file);
  options.private_files.insert(options.private_files.end(), mcp_configs.begin(), mcp_configs.end());
  return options;
}

void warn_about(const jail::Walls& walls) {
  for (const std::string& warning : sandbox::warnings_about(walls)) tell_on_stderr("smith: warning: " + warning);
}

}  // namespace smith::cli
