#pragma once

#include "frontends/conversation/conversation.h"
#include "session/run_spec.h"

namespace smith::cli {

/// What the flags say about a conversation.
struct ConversationFlags {
  session::RunSpec spec;
  session::Destination destination;  ///< For a resumed one, its folder is not used.
  bool trust = false;
};

/// Checks the flags and the settings, and starts nothing. For a run that someone else made, it may ask on the terminal.
Result<conversation::Options> conversation_options(const ConversationFlags& flags, const conversation::Request& request,
                                                   const Deadline& until);

/// An input error if the user has asked for several attempts.
Result<> refuse_attempts(const session::RunSpec& typed);

}  // namespace smith::cli
