#pragma once

#include "base/files.h"

namespace smith::workspace {

/// Whether `text` holds the system's words for a full disk or a spent quota.
bool mentions_full_disk(std::string_view text);

/// Fails if the disk that holds the workspaces is full, so that what a step or a check has just done there cannot be
/// trusted. With `suspected`, as when its output said so, a disk that is nearly full fails too, since a write that does
/// not fit often gives its room back. The words alone are no proof: a project's own tests may print them.
Result<> require_disk_room(bool suspected);

}  // namespace smith::workspace
