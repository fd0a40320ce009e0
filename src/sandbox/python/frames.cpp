#include "sandbox/python/frames.h"

namespace smith::sandbox {
namespace {

constexpr size_t kSizeBytes = 4;
constexpr size_t kLargeFieldBytes = 1 << 16;

void append_size(std::string& bytes, size_t size) {
  for (size_t at = 0; at < kSizeBytes; ++at) bytes += static_cast<char>(size >> (8 * at));
}

size_t leading_size(std::string_view bytes) {
  size_t size = 0;
  for (size_t at = 0; at < kSizeBytes; ++at) size |= size_t{static_cast<unsigned char>(bytes[at])} << (8 * at);
  return size;
}

}  // namespace

std::vector<std::string> encode_frame(Frame frame) {
  size_t size = 0;
  for (const std::string& field : frame) size += kSizeBytes + field.size();
  std::vector<std::string> pieces(1);
  append_size(pieces.back(), size);
  for (std::string& field : frame) {
    if (pieces.back().size() >= kLargeFieldBytes) pieces.emplace_back();
    append_size(pieces.back(), field.size());
    if (field.size() < kLargeFieldBytes) {
      pieces.back() += field;
    } else {
      pieces.push_back(std::move(field));
    }
  }
  return pieces;
}

Result<std::optional<Frame>> take_frame(std::string& bytes, size_t max_bytes) {
  if (bytes.size() < kSizeBytes) return std::nullopt;
  const size_t size = leading_size(bytes);
  if (size == 0 || size > max_bytes) return fail(Cause::input, "a frame of {} bytes", size);
  if (bytes.size() < kSizeBytes + size) {
    bytes.reserve(kSizeBytes + size);
    return std::nullopt;
  }

  Frame frame;
  for (std::string_view rest = std::string_view(bytes).substr(kSizeBytes, size); !rest.empty();) {
    if (rest.size() < kSizeBytes || leading_size(rest) > rest.size() - kSizeBytes) {
      return fail(Cause::input, "a field that runs past its frame");
    }
    if (frame.size() == kMaxFrameFields) return fail(Cause::input, "a frame of over {} fields", kMaxFrameFields);
    const std::string_view field = rest.substr(kSizeBytes, leading_size(rest));
    rest.remove_prefix(kSizeBytes + field.size());
    // A large last field takes over the buffer, since fresh memory costs more than moving the bytes within it.
    if (rest.empty() && field.size() >= kLargeFieldBytes && bytes.size() == kSizeBytes + size) {
      bytes.erase(0, bytes.size() - field.size());
      frame.push_back(std::exchange(bytes, {}));
      return frame;
    }
    frame.emplace_back(field);
  }
  bytes.erase(0, kSizeBytes + size);
  if (bytes.empty()) bytes.shrink_to_fit();
  return frame;
}

}  // namespace smith::sandbox
