#pragma once

#include <map>
#include <string>
#include <string_view>

namespace smith {

/// Whether a command line, a URL or some JSON looks as if a secret were written in it: the value of a variable named
/// like one (of the environment, or of `variables`), a value after such a name, a URL's password, or a long random
/// word. It errs towards yes. A reference such as `$TOKEN` is no secret.
bool may_hold_secret(std::string_view text, const std::map<std::string, std::string>& variables);

}  // namespace smith
