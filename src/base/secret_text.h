#pragma once

#include <map>
#include <string>
#include <string_view>

namespace smith {

/// Whether a command line, a URL or some JSON appears to contain a secret. That is: the value of a variable with a name
/// like API_KEY (from the environment or `variables`), a value after such a name, a URL's password, or a long random
/// word. When in doubt it says yes. A reference such as `$TOKEN` is not a secret.
bool may_hold_secret(std::string_view text, const std::map<std::string, std::string>& variables);

}  // namespace smith
