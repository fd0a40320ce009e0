#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace smith::mcp {

struct ImageHeader {
  std::string_view format;  ///< "png", "jpeg", "gif" or "webp".
  int64_t width = 0;
  int64_t height = 0;
};

/// Reads only the header, so no decoder ever sees untrusted pixels. Gives nothing for any other kind of file.
std::optional<ImageHeader> read_image_header(std::string_view bytes);

}  // namespace smith::mcp
