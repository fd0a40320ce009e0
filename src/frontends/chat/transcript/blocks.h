#pragma once

#include <string>
#include <vector>

#include "frontends/chat/text/line.h"
#include "frontends/conversation/step_summary.h"
#include "protocol/event.h"

/// How each thing in a conversation looks. A block has a sign in its first column, and all other text is indented, so
/// that a model cannot pass its words off as the user's or as a verdict.
namespace smith::chat {

enum class Detail { brief, whole };

/// A piece of the model's code, and what came of it so far.
struct ShownCode {
  enum class State { running, completed, failed, stopped };

  std::string code;
  State state = State::running;
  std::string output;
  std::vector<conversation::FileEdit> edits;
  bool only_edits = false;  ///< Its diffs say all that there is to say.
};

Lines message_block(std::string_view text, size_t columns);

/// `continues` is for a later piece of the same reply.
Lines reply_block(std::string_view markdown, size_t columns, bool continues = false);

/// Empty where the code need not be shown.
Lines code_block(const ShownCode& shown, size_t columns, Detail detail);

Lines edits_block(const std::vector<conversation::FileEdit>& edits, size_t columns, Detail detail);

/// Text of ours or of a check's. In brief, only the ends of a long one.
Lines note_block(const Line& sign, std::string_view text, Style style, size_t columns, Detail detail = Detail::whole);

/// The answer to a command. Where a line is a name, a gap and a text, the text wraps within its own column.
Lines listing_block(std::string_view text, size_t columns);

/// The files that a turn changed, and its verdict. Empty for a turn that only answered.
Lines verdict_block(const event::RunFinished& finished, size_t columns);

}  // namespace smith::chat
