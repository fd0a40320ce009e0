#pragma once

#include <string_view>

#include "base/child.h"

namespace smith::fetch {

struct ParentDeathPipe {
  Fd ours;
  Fd theirs;  ///< Needed until the command has been started.
};

/// Changes `command` so that its whole process group is killed once `ours` closes, as it does however this process
/// ends.
Result<ParentDeathPipe> kill_on_parent_death(Command& command);

/// The last lines of a program's output, to end an error's message with.
std::string last_words(std::string_view output);

}  // namespace smith::fetch
