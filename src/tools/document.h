#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace smith::tools {

/// Bytes as the model reads and writes them: UTF-8, with no byte order mark and LF for CRLF. A byte that is not part
/// of a UTF-8 character is read as Latin-1.
std::string readable(std::string_view bytes);

/// `bytes`, changed so that the part `[start, start + length)` of `readable(bytes)` reads `replacement`.
///
/// A common prefix, a common suffix and any unchanged lines keep their bytes. New text gets the file's encoding and the
/// line ending of the line that it replaces. A character that the encoding lacks is an input error.
Result<std::string> splice(std::string_view bytes, size_t start, size_t length, std::string_view replacement);

/// A line for a result: at most `max_bytes` of it, with a mark if it was cut.
std::string shorten(std::string_view line, size_t max_bytes);

}  // namespace smith::tools
