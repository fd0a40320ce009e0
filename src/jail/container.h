#pragma once

#include "jail/box.h"

namespace smith::jail {

/// Starts `smith-box` in a new container of `engine`, "docker" or "podman", that has no network, no capabilities, no
/// root and a read-only image. It shows what `policy` mounts beyond the system's own folders. The container ends and
/// is removed when the socket closes.
Result<std::unique_ptr<Box>> spawn_in_container(const std::string& engine, const Policy& policy,
                                                const Deadline& deadline);

}  // namespace smith::jail
