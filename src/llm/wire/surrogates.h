#pragma once

#include <string>
#include <string_view>

namespace smith::llm {

/// JSON writes an emoji as two escapes, a surrogate pair. Some servers end a message between the two, and the parser
/// refuses half a pair.
class SurrogateJoiner {
 public:
  /// Rewrites the JSON text of a stream's next message. A first half that ends a string is held until a string begins
  /// with a second half. Any other lone half becomes U+FFFD.
  std::string operator()(std::string_view json);

 private:
  std::string held_;
};

}  // namespace smith::llm
