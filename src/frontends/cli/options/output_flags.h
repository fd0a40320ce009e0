#pragma once

#include "frontends/cli/arguments/flags.h"
#include "session/recorder.h"

namespace smith::cli {

/// How a command shows a session.
struct OutputFlags {
  bool json = false;   ///< Standard output carries the journal's lines, and nothing else.
  bool quiet = false;  ///< Standard error carries no progress: only warnings, errors and how a turn ended.

  /// Call it before anything is shown. It turns the progress of `progress_on_stderr` off for `quiet`, and gives
  /// `destination` with what `json` needs.
  [[nodiscard]] session::Destination apply_to(session::Destination destination) const;
};

void add_output_flags(Flags& command, OutputFlags& flags);

}  // namespace smith::cli
