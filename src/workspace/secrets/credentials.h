#pragma once

#include <string_view>

namespace smith::workspace {

/// Whether a file of settings, in JSON, YAML, INI or the like, gives the value of a token, a password or a key. A
/// reference such as `${TOKEN}`, an empty value and a label such as "Enter your password" are not values.
bool gives_credential(std::string_view text);

}  // namespace smith::workspace
