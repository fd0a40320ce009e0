#pragma once

#include "sandbox/jail/wire.h"

namespace smith::jail {

/// Carries out `BoxRequest::Kind::share_tree`: mounts the tree, replies with the namespaces in which it is visible, and
/// removes the folder when `control` closes.
Result<> share_tree(int control, const BoxRequest& request);

}  // namespace smith::jail
