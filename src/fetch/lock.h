#pragma once

#include <optional>

#include "base/deadline.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/progress.h"

/// Locks between threads and processes, which last as long as their descriptor, however its process ends. The file is
/// made if need be. Whoever holds the exclusive lock may delete it.
namespace smith::fetch {

/// Waits for the exclusive lock, saying once that another process is getting `what`.
Result<Fd> lock_to_fill(const fs::path& file, std::string_view what, const Progress& progress,
                        const Deadline& deadline);

/// The exclusive lock, unless someone holds any lock on the file.
Result<std::optional<Fd>> try_lock(const fs::path& file);

/// Waits for a shared lock. It needs no right to write. Where the file cannot be made or its file system has no locks,
/// nobody can have the exclusive one either, and the descriptor is empty.
Result<Fd> lock_to_use(const fs::path& file, const Deadline& deadline);

}  // namespace smith::fetch
