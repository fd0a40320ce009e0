#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace smith::sandbox {

/// A message to or from the runner: a flat list of strings, so there is nothing to nest and nothing to execute.
/// It is sent as its size and then its fields, each after its own size. A size is 32 bits, little-endian.
using Frame = std::vector<std::string>;

inline constexpr size_t kMaxFrameBytes = 16 << 20;
/// It has room for the largest value of sandbox/values/values.h.
inline constexpr size_t kMaxLibraryFrameBytes = 65 << 20;
inline constexpr size_t kMaxFrameFields = 100'000;

/// Unlike a braced list, this moves the fields that it can.
template <class... Fields>
Frame frame_of(Fields&&... fields) {
  Frame frame;
  frame.reserve(sizeof...(fields));
  (frame.emplace_back(std::forward<Fields>(fields)), ...);
  return frame;
}

/// The bytes to send, in pieces. A large field is a piece of its own, so that it need not be copied.
std::vector<std::string> encode_frame(Frame frame);

/// Takes the first whole frame off the untrusted `bytes`, or gives nothing if more must come. After an error the
/// stream is of no further use. A frame has at least one field.
Result<std::optional<Frame>> take_frame(std::string& bytes, size_t max_bytes = kMaxFrameBytes);

}  // namespace smith::sandbox
