#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace smith {

/// Callbacks that show slow preparation to the user. The defaults show nothing.
struct Progress {
  /// A whole sentence, without a line ending.
  std::function<void(std::string_view text)> notice = [](std::string_view /*text*/) {};
  /// Called often during a download. If the download completes, the last call has `done == total`.
  std::function<void(std::string_view name, uint64_t done, uint64_t total)> download =
      [](std::string_view /*name*/, uint64_t /*done*/, uint64_t /*total*/) {};
};

}  // namespace smith
