#pragma once

#include "base/fd.h"
#include "base/files.h"

namespace smith::jail {

/// A folder for a `SharedTree` to take over.
struct TreeFolder {
  fs::path path;
  Fd lock;  ///< If set, it stays open while the tree is in use.
};

}  // namespace smith::jail
