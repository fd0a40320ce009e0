#pragma once

#include <string>

#include "base/deadline.h"

/// Conversion by the `iconv` program. The library function loads a module for each encoding, which a static program
/// cannot do in another system's image.
namespace smith::tools {

/// `bytes` as UTF-8. An unknown encoding, or bytes that are not in it, are an input error.
Result<std::string> decode_bytes(std::string_view bytes, const std::string& encoding, const Deadline& deadline);

/// UTF-8 `text` in `encoding`. A character that would not read back as itself is an input error.
Result<std::string> encode_text(std::string_view text, const std::string& encoding, const Deadline& deadline);

}  // namespace smith::tools
