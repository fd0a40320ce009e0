#pragma once

#include <span>
#include <string>

#include "session/task.h"

namespace smith::session {

/// The task of choosing among `answers` to `statement`. Its solution is the place of one, from 1. Its id depends only
/// on the arguments, and names a folder.
Task new_tie_break_task(const std::string& statement, std::span<const std::string> answers);

}  // namespace smith::session
