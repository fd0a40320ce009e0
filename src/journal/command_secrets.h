#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace smith::journal {

/// A password or a token that is written in a shell command.
struct CommandSecret {
  std::string value;
  std::string label;  ///< The text just before it, such as "PGPASSWORD=", without quotes. It may be empty.
};

/// Finds the value after a name such as NPM_TOKEN or --password, the password of a URL, a token with a well-known
/// prefix, and the value of an environment variable that is named like a secret. A reference such as `$TOKEN` is not a
/// secret. This is stricter than `may_hold_secret`, so that a commit id or a long path is left alone.
std::vector<CommandSecret> secrets_in_command(std::string_view command);

}  // namespace smith::journal
