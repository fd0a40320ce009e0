#pragma once

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

/// A fingerprint of the base, for noticing an edit between a run and its resumption. It skips the files that a patch
/// would skip, and the folders and reports of runs. Files are hashed by content, except that large files, and all files
/// of a large tree, are hashed by size and time.
///
/// The fingerprint is the first line. The other lines list the most recently written files, newest first. Each has the
/// time as `now_ns` counts it, a space, and the encoded path.
Result<std::string> print_base(const Folders& folders, const Request& request);

}  // namespace smith::workspace::diff
