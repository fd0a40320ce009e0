#pragma once

#include <map>
#include <string>

#include "base/deadline.h"

/// What the user and the system have told git for all repositories. No repository's config is read.
namespace smith::workspace {

/// The settings in the section `core` whose names match the regular expression `names`, by those names in lower case.
std::map<std::string, std::string> user_core_settings(const std::string& names, const Deadline& deadline);

/// The text of the file that a setting names. If `configured` is empty, that is `usual_name` in git's own folder.
std::string read_user_git_file(const std::string& configured, const std::string& usual_name);

}  // namespace smith::workspace
