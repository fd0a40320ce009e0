#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace smith::agent {

/// A fenced block, and the prose before it.
struct Block {
  std::string_view lead;
  std::string tag;  ///< The language after the opening fence, in lower case.
  std::string_view body;
  bool closed = false;
  size_t end = 0;  ///< The position in the reply just after the block.

  [[nodiscard]] bool tagged_python() const;
};

/// The part of a reply that may be acted on. It leaves out reasoning, and all that follows a made-up observation.
struct Layout {
  std::vector<Block> blocks;
  std::string_view tail;   ///< The prose after the last block.
  std::string tool_calls;  ///< Any tool calls that follow `tail`, translated to Python.
  bool reasoned = false;
  bool unfinished_reasoning = false;
  bool invented_observation = false;
};

/// The lines of `reply` must end in LF. The result points into it.
Layout lay_out(std::string_view reply);

}  // namespace smith::agent
