#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace smith::jail {

/// The Landlock versions that first have each power that we depend on.
inline constexpr int kLandlockMoves = 2;
inline constexpr int kLandlockTruncate = 3;
inline constexpr int kLandlockSignals = 6;

/// The kernel's Landlock version, or the reason that it has none.
Result<int> landlock_version();

/// Confines this process and all that it starts, with every power of `version`: to reading and running what is under
/// `readable`, to listing the folders under `listable`, to changing what is under `writable`, and to signalling each
/// other. A missing path is skipped.
Result<> apply_landlock(int version, const std::vector<std::string>& readable, const std::vector<std::string>& listable,
                        const std::vector<std::string>& writable);

}  // namespace smith::jail
