#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace smith::llm {

/// Looks a variable up. An empty one counts as unset.
using Variables = std::function<std::optional<std::string>(const std::string& name)>;

struct Key {
  std::string label;  ///< What messages call it: "GROQ_API_KEY", "GROQ_API_KEY (key 2)".
  std::string secret;
};

/// The keys in `variable`, separated by commas, and those in `variable`_1 to `variable`_20.
Result<std::vector<Key>> find_keys(const std::string& variable, const Variables& variables);

inline constexpr size_t kShortestKeyInReply = 12;
inline constexpr size_t kShortestKeyInError = 4;

/// Takes keys out of what a server sends back.
class Redactor {
 public:
  Redactor() = default;
  /// Keys shorter than `min_length` are not redacted. A server that needs no key is often given a common word as one,
  /// and a reply may use that word too.
  Redactor(const std::vector<Key>& keys, size_t min_length);

  [[nodiscard]] std::string operator()(std::string text) const;
  /// How many bytes at the end of a stream must be held back, because they may be the start of a key.
  [[nodiscard]] size_t undecided(std::string_view text) const;

 private:
  std::vector<std::string> secrets_;
};

}  // namespace smith::llm
