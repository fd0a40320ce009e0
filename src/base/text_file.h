#pragma once

#include <string>

#include "base/files.h"

namespace smith {

/// A text file as people save it, read like a clean one: gzip is unpacked, UTF-16 with a mark becomes UTF-8, a byte
/// order mark is dropped, and CRLF or CR becomes LF. `max_bytes` holds for the unpacked size too.
Result<std::string> read_text_file(const fs::path& path, size_t max_bytes);

/// The same for bytes that are already in memory.
Result<std::string> decode_text(std::string bytes, size_t max_bytes);

}  // namespace smith
