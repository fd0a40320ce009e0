#pragma once

#include <string>
#include <string_view>

/// A frame is a size and then fields, each after its own size: 32 bits, little-endian. Both ends use this.
namespace smith::sandbox {

inline constexpr size_t kSizeBytes = 4;
inline constexpr size_t kMaxFrameBytes = 16 << 20;

inline void append_size(std::string& bytes, size_t size) {
  for (size_t at = 0; at < kSizeBytes; ++at) bytes += static_cast<char>(size >> (8 * at));
}

inline size_t leading_size(std::string_view bytes) {
  size_t size = 0;
  for (size_t at = 0; at < kSizeBytes; ++at) size |= size_t{static_cast<unsigned char>(bytes[at])} << (8 * at);
  return size;
}

}  // namespace smith::sandbox
