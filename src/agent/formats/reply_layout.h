#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace smith::agent {

/// A fenced block, and the prose before it.
struct Block {
  std::string_view lead;
  std::string tag;  ///< In lower case.
  std::string_view body;
  bool closed = false;
  size_t end = 0;  ///< The position after it in the reply.

  [[nodiscard]] bool tagged_python() const;
};

/// The part of a reply that may be acted on: not its reasoning, nor what follows an observation that it invented.
struct Layout {
  std::vector<Block> blocks;
  std::string_view tail;   ///< The prose after the last block.
  std::string tool_calls;  ///< The Python for any that follow `tail`.
  bool reasoned = false;
  bool unfinished_reasoning = false;
  bool invented_observation = false;
};

/// The result points into `reply`, whose lines end in LF.
Layout lay_out(std::string_view reply);

}  // namespace smith::agent
