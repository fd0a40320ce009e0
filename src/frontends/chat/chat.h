#pragma once

#include <string>

#include "frontends/conversation/conversation.h"

/// A conversation on a terminal. It only shows what happens, and passes on what is typed.
namespace smith::chat {

struct ChatOptions {
  conversation::Options conversation;
  std::string first_message;  ///< It may be empty.
  fs::path history_file;
};

struct ChatEnding {
  Result<> result;  ///< An error if the conversation could not open.
  fs::path folder;  ///< The run's. It is gone again if no message was sent.
};

/// Returns when the user has left or `until` is cancelled, with the conversation closed and the terminal as it was.
ChatEnding hold_chat(ChatOptions options, const Deadline& until);

}  // namespace smith::chat
