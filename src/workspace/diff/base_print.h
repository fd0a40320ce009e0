#pragma once

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

/// A fingerprint of the base, to notice an edit between a run and its resumption. It leaves out what a patch does, and
/// the folders and reports of runs. Files count by content; large ones, and all in a large tree, by size and time.
///
/// It is the first line. The others are the encoded paths of the files that were written last, newest first, each
/// after the time of that, as `now_ns` counts, and a space.
Result<std::string> print_base(const Folders& folders, const Request& request);

}  // namespace smith::workspace::diff
