#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/item.h"

namespace smith::agent {

enum class Ending {
  whole,
  at_fence,  ///< The server was asked to stop at a closing fence, so the reply may lack one.
  cut,       ///< The reply was cut off by the output cap or by us. Code that runs up to the cut is not executed.
  /// The reply was cut off, and the server's chat template may have started it inside a reasoning block. No code is
  /// executed unless the end of that block appears.
  cut_maybe_reasoning,
};

/// One native call.
struct CodeCall {
  std::string code;     ///< Empty if the call cannot run.
  std::string problem;  ///< What the model is told in that case.
};

/// What a reply asks for.
struct Action {
  std::string thought;  ///< The prose before the code, without reasoning.
  std::string code;     ///< Empty if there is nothing to run.
  /// Notes for the model: each repair that was needed to get the code, or why there is no code.
  std::vector<std::string> notes;
  bool reasoned = false;      ///< Whether the reply's text holds reasoning.
  size_t trailing_bytes = 0;  ///< How many bytes followed the first block that was taken.
  bool is_answer = false;     ///< The reply asks to run nothing, and `thought` is the model's answer.

  // These are set only with native actions.
  std::vector<CodeCall> calls;  ///< Each runs by itself. `code` then holds the code of all.
  Message reply;                ///< As it goes back to the model. It has no items if the reply came to nothing.

  /// The reply as the model should have written it. Models imitate their history, so the history keeps this form.
  [[nodiscard]] std::string canonical() const;
};

/// Extracts the action from whatever a model wrote. Code is never taken from reasoning, or from after an observation
/// that the model made up.
Action parse_action(std::string_view reply, Ending ending = Ending::whole);

/// The answer, if a whole reply in text is only words for the user. Such words may show code: in a block that is not
/// tagged `python`, or in one that does nothing and is followed by more words.
std::optional<Action> parse_words(std::string_view reply);

}  // namespace smith::agent
