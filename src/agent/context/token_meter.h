#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>

#include "protocol/model.h"

namespace smith::agent {

/// The size of a request, in tokens.
struct Size {
  int64_t bound = 0;     ///< For ceilings. It holds for any tokenizer whose tokens are at least a byte each.
  int64_t estimate = 0;  ///< For the window and for planning, where a miss can be mended.
};

/// Sizes requests with no tokenizer. Messages that the server has counted before cost what it said, and only the
/// others a token for each byte. So a growing conversation is overestimated by its last step alone.
class TokenMeter {
 public:
  [[nodiscard]] Size measure(std::span<const Message> messages, const ModelInfo& model) const;
  /// Takes note of the server's own count for a request.
  void learn(std::span<const Message> messages, const ModelInfo& model, int64_t tokens);

 private:
  std::unordered_map<uint64_t, int64_t> counts_;  ///< By a hash of the model and the messages.
  int64_t hidden_tokens_ = 0;                     ///< What a server was seen to add beyond any usual template.
  double tokens_per_byte_ = 0.3;
};

}  // namespace smith::agent
