#pragma once

#include <optional>
#include <string>

namespace smith::checks {

/// Whether a file of this name is a JSON or TOML manifest with settings for tests, as `package.json` is.
bool is_mixed_manifest(std::string_view name);

/// One version of such a manifest, `code`, with the test settings of another version in place of its own. Empty text
/// stands for a file that is absent. Nothing if one of them cannot be parsed.
std::optional<std::string> merge_test_settings(std::string_view name, const std::string& code,
                                               const std::string& tests);

}  // namespace smith::checks
