#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace smith::agent {

enum class Ending {
  whole,
  at_fence,  ///< The server was asked to stop at a closing fence, so the reply may lack one.
  cut,       ///< By the output cap, or by us. Code that reaches the cut is not run.
  /// The same, from a server whose template may have opened reasoning. No code runs unless the reasoning is seen to
  /// end.
  cut_maybe_reasoning,
};

/// What a reply asks for.
struct Action {
  std::string thought;  ///< The prose before the code, without reasoning.
  std::string code;     ///< Empty if there is nothing to run.
  /// For the model: each repair that it took to get the code, or why there is none.
  std::vector<std::string> notes;
  bool reasoned = false;      ///< The text holds reasoning.
  size_t trailing_bytes = 0;  ///< How much followed the first block that was taken.

  /// The reply as the model should have written it. Models imitate their history, so this is what it keeps.
  [[nodiscard]] std::string canonical() const;
};

/// Takes the action out of whatever a model wrote. It never takes code from reasoning, or from after an observation
/// that the model invented.
Action parse_action(std::string_view reply, Ending ending = Ending::whole);

}  // namespace smith::agent
