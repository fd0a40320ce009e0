#include "mcp/image_header.h"

#include <algorithm>

namespace smith::mcp {
namespace {

/// These two give 0 for a number that the file is too short to hold.
int64_t big_endian(std::string_view bytes, size_t at, size_t size) {
  int64_t number = 0;
  if (at + size > bytes.size()) return 0;
  for (const char byte : bytes.substr(at, size)) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

int64_t little_endian(std::string_view bytes, size_t at, size_t size) {
  int64_t number = 0;
  for (size_t each = size; each > 0; --each) number = number << 8 | big_endian(bytes, at + each - 1, 1);
  return at + size > bytes.size() ? 0 : number;
}

/// The size is in the first segment that starts a frame. Those are 0xC0 to 0xCF, but for three that hold tables.
ImageHeader jpeg_header(std::string_view bytes) {
  for (size_t at = 2; big_endian(bytes, at, 1) == 0xFF;) {
    const int64_t marker = big_endian(bytes, at + 1, 1);
    if (marker >> 4 == 0xC && marker != 0xC4 && marker != 0xC8 && marker != 0xCC)
      return {"jpeg", big_endian(bytes, at + 7, 2), big_endian(bytes, at + 5, 2)};
    at += marker == 0xFF ? 1 : 2 + static_cast<size_t>(big_endian(bytes, at + 2, 2));
  }
  return {};
}

/// The first chunk is a lossy picture, a lossless one, or the header of the extended format.
ImageHeader webp_header(std::string_view bytes) {
  constexpr int64_t kFourteenBits = 0x3FFF;
  const std::string_view chunk = bytes.substr(8, 8);
  if (chunk == "WEBPVP8 ")
    return {"webp", little_endian(bytes, 26, 2) & kFourteenBits, little_endian(bytes, 28, 2) & kFourteenBits};
  if (chunk == "WEBPVP8X") return {"webp", little_endian(bytes, 24, 3) + 1, little_endian(bytes, 27, 3) + 1};
  if (chunk != "WEBPVP8L") return {};
  const int64_t bits = little_endian(bytes, 21, 4);
  return {"webp", (bits & kFourteenBits) + 1, (bits >> 14 & kFourteenBits) + 1};
}

}  // namespace

std::optional<ImageHeader> read_image_header(std::string_view bytes) {
  ImageHeader header;
  if (bytes.starts_with("\x89PNG\r\n\x1A\n")) header = {"png", big_endian(bytes, 16, 4), big_endian(bytes, 20, 4)};
  // Two of the marks are plain letters, with which a text may start.
  const bool is_binary = bytes.find('\0') != std::string_view::npos;
  if (is_binary && (bytes.starts_with("GIF87a") || bytes.starts_with("GIF89a")))
    header = {"gif", little_endian(bytes, 6, 2), little_endian(bytes, 8, 2)};
  if (bytes.starts_with("\xFF\xD8")) header = jpeg_header(bytes);
  if (is_binary && bytes.starts_with("RIFF") && bytes.size() >= 30) header = webp_header(bytes);
  return std::min(header.width, header.height) > 0 ? std::optional(header) : std::nullopt;
}

}  // namespace smith::mcp
