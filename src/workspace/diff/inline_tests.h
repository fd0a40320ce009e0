#pragma once

#include <string>
#include <string_view>

namespace smith::workspace::diff {

struct RustParts {
  std::string code;   ///< With no white space before the place of a test, or at its end.
  std::string tests;  ///< Each item ends with a newline.
};

/// Parts a Rust file's top-level items under `#[cfg(test)]` or `#[test]` from the rest. Any text is safe to give.
RustParts split_rust_tests(std::string_view source);

}  // namespace smith::workspace::diff
