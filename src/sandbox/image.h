#pragma once

#include <string>

#include "schema/fields.h"

namespace smith {

/// The limits on the pictures of one step. The size is that of one picture's `data`.
inline constexpr size_t kMaxStepImages = 8;
inline constexpr size_t kMaxImageBytes = 5 << 20;

/// A picture for the model: a plot, or a part of a tool's result.
struct Image {
  std::string mime_type;
  std::string data;  ///< In base64, as MCP, the providers and the journal all take it.

  bool operator==(const Image&) const = default;

  static constexpr auto fields() {
    return std::tuple{schema::required("mime_type", &Image::mime_type), schema::required("data", &Image::data)};
  }
};

}  // namespace smith
