#pragma once

#include <string>

#include "base/files.h"

namespace smith {

/// Reads a text file, however it was saved: gzip is unpacked, UTF-16 with a byte order mark becomes UTF-8, the mark is
/// dropped, and CRLF or CR becomes LF. `max_bytes` also limits the unpacked size.
Result<std::string> read_text_file(const fs::path& path, size_t max_bytes);

/// The same for bytes that are already in memory.
Result<std::string> decode_text(std::string bytes, size_t max_bytes);

}  // namespace smith
