#pragma once

#include <cstdint>
#include <vector>

#include "base/files.h"

namespace smith::fetch {

/// What a folder holds, sorted by name. Nothing where it cannot be read.
std::vector<fs::path> entries_of(const fs::path& folder);

/// The disk that deleting a file or a tree would free: a file that has a name outside it does not count.
uint64_t disk_bytes(const fs::path& path);

/// In seconds since 1970, and 0 where there is no such file.
double modified_at(const fs::path& path);

}  // namespace smith::fetch
