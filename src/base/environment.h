#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace smith {

/// A variable's value. An empty one counts as unset.
std::optional<std::string> environment(const std::string& name);

/// This process's whole environment, as NAME=value.
std::vector<std::string> whole_environment();

/// `path` with the user's home in place of a leading "~/".
std::string with_home(std::string path);

/// The program that a shell would run for `name`. Relative entries of PATH are skipped, since the current folder may
/// be a repository that we do not trust.
std::optional<fs::path> find_program(const std::string& name);

/// Our folders for settings, cache and state. They follow SMITH_HOME or the XDG variables, and may not exist yet.
fs::path config_folder();
fs::path cache_folder();
fs::path state_folder();

/// Where `smith-box`, the runner and our other helpers lie: ../libexec/smith, seen from the running program.
fs::path helper_folder();
/// For a library, whose running program is not ours. Call it before any thread uses the helpers.
void set_helper_folder(fs::path folder);

}  // namespace smith
