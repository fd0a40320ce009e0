#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "agent/context/conversation.h"
#include "protocol/model.h"

namespace smith::agent {

/// The size of a request, in tokens.
struct Size {
  /// An upper bound, used for budget ceilings. It holds for any tokenizer whose tokens are at least one byte long.
  int64_t bound = 0;
  /// A best guess, used for the context window and for planning, where a wrong guess can be recovered from.
  int64_t estimate = 0;
};

/// Measures requests without a tokenizer. Messages that the server has counted before cost what it reported, and the
/// others cost one token per byte. So in a growing conversation, only the last step is overestimated.
class TokenMeter {
 public:
  [[nodiscard]] Size measure(const Conversation& conversation, const ModelInfo& model) const;
  /// Takes note of the server's own count for a request.
  void learn(const Conversation& conversation, const ModelInfo& model, int64_t tokens);
  /// A count may lack images or reasoning that the server had refused. A resumed run sends those again.
  void note_resume();

 private:
  struct Count {
    int64_t tokens = 0;
    bool predates_resume = false;
  };

  /// The server's counts. The key is a hash of the model and the messages.
  std::unordered_map<uint64_t, Count> counts_;
  /// Tokens that the server was seen to add, beyond those of a usual chat template.
  int64_t hidden_tokens_ = 0;
  double tokens_per_byte_ = 0.3;
};

}  // namespace smith::agent
