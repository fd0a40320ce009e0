#pragma once

#include "workspace/diff/request.h"

namespace smith::workspace::diff {

/// Takes back each change to the workspace that a patch would hold.
Result<> revert_all(const Folders& folders, const Request& request);

/// The same, but tests that lie in a source file, as Rust's do, stay as they are now. Gives a line for each file that
/// it looked at: `T` if changed tests stay, `C` if code was taken back, or both; a space; and the encoded path.
Result<std::string> revert_code(const Folders& folders, const Request& request);

}  // namespace smith::workspace::diff
