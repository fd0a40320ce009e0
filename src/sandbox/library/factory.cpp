#include "sandbox/library/factory.h"

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "sandbox/jail/fork_server.h"
#include "sandbox/python/launch.h"
#include "sandbox/python/runner.h"

namespace smith::sandbox {

Result<std::shared_ptr<const SandboxFactory>> SandboxFactory::make(const SandboxOptions& options) {
  Setup setup{.python = installation_of(options.python), .preload = options.preload};
  setup.config = SMITH_TRY(parse_config(options.config));
  for (const std::string& name : options.preload) {
    if (!is_module_name(name))
      return fail(Cause::input, "preload {}: name one module, such as pandas", printable(name));
    setup.more_imports.push_back(name.substr(0, name.find('.')) + ".*");
  }
  for (const std::string& folder : options.readable) {
    const Result<std::vector<std::string>> paths = readable_paths(folder);
    if (!paths) return fail(Cause::input, "allow_read {}", paths.error().message);
    setup.readable.insert(setup.readable.end(), paths->begin(), paths->end());
  }
  // The fork server must not preload from a folder that no jail sees, such as that of the caller's script.
  std::erase_if(setup.python.package_paths, [&](const std::string& path) {
    const auto holds_it = [&](const std::string& folder) { return is_within(path, folder); };
    return std::ranges::none_of(setup.python.folders, holds_it) && std::ranges::none_of(setup.readable, holds_it);
  });
  setup.private_files = {config_folder() / "config.toml"};
  setup.fork_server = std::make_shared<jail::ForkServer>(library_fork_server_program(setup));
  return std::make_shared<const SandboxFactory>(std::move(setup), options.rollback);
}

SandboxFactory::SandboxFactory(Setup setup, bool rollback)
    : setup_(std::move(setup)),
      surroundings_{.use = Use::library, .rollback = rollback},
      launch_(interpreter_launch(setup_, surroundings_)) {}

Result<std::unique_ptr<Runner>> SandboxFactory::start_runner(const Deadline& deadline) const {
  Result<std::unique_ptr<Runner>> runner = Runner::start(launch_, setup_, surroundings_, deadline.within(Seconds(120)));
  if (!runner && runner.error().code == EMFILE) {
    runner.error().message += ". Each sandbox takes 4 descriptors: close some, or raise `ulimit -n`";
  }
  return runner;
}

}  // namespace smith::sandbox
