#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace smith {

/// How slow preparation is shown to the user. By default it is not.
struct Progress {
  /// A whole sentence, without a line ending.
  std::function<void(std::string_view text)> notice = [](std::string_view /*text*/) {};
  /// Called often while a file arrives, and last with `done == total` if it all does.
  std::function<void(std::string_view name, uint64_t done, uint64_t total)> download =
      [](std::string_view /*name*/, uint64_t /*done*/, uint64_t /*total*/) {};
};

}  // namespace smith
