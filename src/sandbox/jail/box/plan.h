#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sandbox/jail/box/cgroup.h"
#include "sandbox/jail/wire.h"

namespace smith::jail {

/// What a fork server's jail calls, behind every wall, in place of running the program. It must not return.
using Entry = std::function<void(const Program&)>;

/// Everything about one jail, once its tier is chosen. Paths are those that the jailed program will use.
struct Plan {
  Policy policy;
  Program program;
  Entry entry;            ///< Set only in a fork server's jail.
  std::map<int, Fd> fds;  ///< The program's descriptors, by their numbers there.
  Fd smith_stat;          ///< See `kSmithStatFd`. Only the supervisor holds it.
  Fd smith;               ///< See `watch_smith`. Only the supervisor holds it.
  Fd revival;             ///< See `kRevivalFd`.
  Walls walls;
  Places places;
  int landlock = 0;                ///< The version to use, or 0.
  std::unique_ptr<Cgroup> cgroup;  ///< Null where the host delegates none.
  int64_t shadow_bytes = 0;        ///< What the address sanitizer has mapped, which the memory limit must allow for.

  std::vector<std::string> readable;
  std::vector<std::string> listable;  ///< Folders that hold something hidden. Their other entries are `readable`.
  std::vector<std::string> writable;  ///< Folders, without the devices.
  std::vector<std::string> on_disk;   ///< The writable folders that no file system's size bounds.

  [[nodiscard]] bool has_namespaces() const { return walls.tier != Tier::landlock; }
  [[nodiscard]] bool is_root() const { return !policy.root.empty(); }
  [[nodiscard]] bool is_interpreter() const { return policy.profile == Profile::interpreter; }
  /// See broker/broker.h.
  [[nodiscard]] bool needs_broker() const { return !has_namespaces() && !is_interpreter(); }
  /// Whether the program can be the jail's first process, with the supervisor to watch it from outside.
  [[nodiscard]] bool needs_no_init() const {
    return !policy.init && is_interpreter() && walls.tier == Tier::namespaces && on_disk.empty() &&
           policy.ports.empty();
  }
};

std::vector<std::string> devices_of(const Policy& policy);

/// The policy's mounts, with those that every jail has.
std::vector<Mount> all_mounts(const Policy& policy);

/// Fills in the plan's paths for a root of its own.
void plan_for_namespaces(Plan& plan);

/// Fills in the plan's paths for a container that is the jail.
void plan_for_container(Plan& plan);

/// Fills in the plan's paths and places for the host's root, and makes its scratch folders in `store`.
Result<> plan_for_landlock(Plan& plan, const fs::path& store);

}  // namespace smith::jail
