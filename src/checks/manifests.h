#pragma once

#include <optional>
#include <string>

namespace smith::checks {

/// Whether a file of this name is a JSON or TOML manifest with settings for tests, as `package.json` is.
bool is_mixed_manifest(std::string_view name);

/// Returns the manifest `code` with its test settings replaced by those of `tests`, another version of the same file.
/// Empty text stands for a missing file. Returns nothing if either version cannot be parsed.
std::optional<std::string> merge_test_settings(std::string_view name, const std::string& code,
                                               const std::string& tests);

}  // namespace smith::checks
