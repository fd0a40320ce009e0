#pragma once

#include <functional>

#include "base/child.h"

namespace smith::tools {

/// Takes a piece of a program's output, and gives whether it wants more.
using Sink = std::function<bool(std::string_view bytes)>;

/// Runs a program in our environment with no input. Both of its streams go to `sink`, in their order.
///
/// It returns when the program itself ends. What the program left running lives on, and its output is discarded. If
/// `deadline` comes or `sink` has had enough, the whole process group is killed; the latter counts as a clean exit.
Result<Exit> stream(std::vector<std::string> argv, const std::string& folder, const Sink& sink,
                    const Deadline& deadline);

/// The same with a sink for each stream. Writes to the two that follow each other at once may come in another order.
Result<Exit> stream(std::vector<std::string> argv, const std::string& folder, const Sink& out, const Sink& err,
                    const Deadline& deadline);

}  // namespace smith::tools
