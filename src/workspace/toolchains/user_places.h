#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

/// Expands the path patterns of toolchain_rows.h for the current user.
namespace smith::workspace {

/// A variable's value: from the environment, else from a toolchain's own settings, else XDG's default.
std::optional<std::string> user_setting(const std::string& name);

/// The text of a file of settings, less XML's comments. Empty for anything but a regular file of modest size.
std::string read_setting(const fs::path& file);

/// The first of `places` whose variable is set. It need not exist.
std::optional<fs::path> first_place(const std::vector<std::string>& places);
/// All that exists at `places`, which are globs.
std::vector<fs::path> existing_places(const std::vector<std::string>& places);

/// What `glob`, which may have braces, matches below `folder`, whose own name is no glob.
std::vector<fs::path> matches_in(const fs::path& folder, const std::string& glob);

}  // namespace smith::workspace
