#pragma once

#include <span>
#include <string>
#include <vector>

#include "agent/formats/reply.h"
#include "protocol/event.h"

namespace smith::agent {

/// What is known of a reply besides its content.
struct ReplyContext {
  Ending ending = Ending::whole;
  bool answer_is_code = false;  ///< The task asks for a piece of code, so code that is only shown is meant to run.
  std::string author;           ///< See `Message::author`.
  bool may_be_words = false;    ///< A user reads the reply, so one in text needs no code.
};

/// How a model acts: by fenced blocks in its text, or by calls of a native `python` tool. It holds no state.
class ActionFormat {
 public:
  virtual ~ActionFormat() = default;

  [[nodiscard]] virtual std::span<const ToolDefinition> tools() const = 0;
  /// What a reply asks for.
  [[nodiscard]] virtual Action read(const event::ReplyReceived& reply, const ReplyContext& context) const = 0;
  /// The reply as the history keeps it.
  [[nodiscard]] virtual Message reply_for(const Action& action) const = 0;
  /// What the model is told when its step ends. `of_calls` has the result of each piece of code that was reached.
  [[nodiscard]] virtual std::vector<item::ToolResult> results_for(const Action& action,
                                                                  std::vector<item::ToolResult> of_calls,
                                                                  const event::StepFinished& finished) const = 0;
};

const ActionFormat& format_of(Actions actions);

/// Rewrites a native reply and its results as if the model had acted by text.
void rewrite_as_text(Message& reply, std::vector<item::ToolResult>& results);

}  // namespace smith::agent
