#pragma once

#include "base/files.h"
#include "sandbox/jail/policy.h"

namespace smith::jail {

/// Replaces this process's root with the policy's, or else a read-only one, that holds `mounts`, the harmless devices
/// and a /proc. The process must be pid 1 of new user, mount and pid namespaces. Gives false if the host refuses a
/// /proc. A mount that cannot be made is an input error: it is no sign that the host refuses namespaces.
Result<bool> enter_new_root(const Policy& policy, const std::vector<Mount>& mounts, Walls& walls);

/// Mounts at `target` a view of the folders `lowers`, the first on top, whose changes go to `store`/upper.
Result<> mount_overlay(const std::vector<int>& lowers, const fs::path& store, const fs::path& target);

}  // namespace smith::jail
