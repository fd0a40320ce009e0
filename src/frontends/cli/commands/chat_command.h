#pragma once

#include "frontends/cli/options/output_flags.h"
#include "session/run_spec.h"

namespace smith::cli {

struct ChatFlags {
  std::string message;  ///< The first, if it is not empty.
  fs::path run;         ///< The conversation to go on with. Empty for a new one.
  session::RunSpec spec;
  std::string output;
  std::string run_dir;
  OutputFlags shown;
  bool trust = false;
};

/// Holds a conversation, on the terminal or on a pipe, and gives the exit code.
Result<int> open_conversation(const ChatFlags& flags, const Deadline& until);

}  // namespace smith::cli
