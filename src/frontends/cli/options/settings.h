#pragma once

#include <map>
#include <string>

#include "schema/json.h"

namespace smith::cli {

/// The variables of a file of NAME=value lines, as shells and dotenv libraries write it. Nothing is expanded.
/// An error names the line but never quotes it, since it may hold a key.
Result<std::map<std::string, std::string>> read_env_file(const fs::path& path);

/// The user's own settings file. It may not exist.
fs::path settings_file();

/// That file as a JSON object: an empty one where there is no file.
Result<Json> read_settings();

/// Sets `model` in that file, and leaves all else in it as it is.
Result<> remember_model(const std::string& model);

}  // namespace smith::cli
