#pragma once

#include <string>

#include "base/deadline.h"
#include "base/files.h"

namespace smith::fetch {

/// SHA-256, in hex.
std::string sha256_of_text(std::string_view text);
Result<std::string> sha256_of_file(const fs::path& path, const Deadline& deadline);

/// HMAC-SHA-256, in hex. Empty if it cannot be computed.
std::string hmac_sha256(std::string_view key, std::string_view text);

}  // namespace smith::fetch
