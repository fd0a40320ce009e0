#pragma once

#include <memory>
#include <vector>

#include "base/fd.h"
#include "base/files.h"
#include "sandbox/jail/policy.h"

namespace smith::jail {

/// A control group below our own that bounds a jail's memory and processes. Destruction removes it.
class Cgroup {
 public:
  /// Fails, with the reason, where the host delegates no such group to us.
  static Result<std::unique_ptr<Cgroup>> make(const Policy& policy);

  Cgroup() = default;
  Cgroup(const Cgroup&) = delete;
  ~Cgroup();

  /// Moves the calling process in. It works from inside a jail, through files that are already open.
  Result<> join() const;
  /// How many of its processes the kernel has killed for memory.
  [[nodiscard]] int64_t memory_kills() const;

 private:
  Result<fs::path> add_group(const fs::path& parent, const char* member_file);
  Result<> make_version_1(const fs::path& memory, const fs::path& pids, const Policy& policy);
  Result<> make_version_2(const fs::path& own, const Policy& policy);

  std::vector<fs::path> groups_;
  std::vector<Fd> member_files_;
  Fd memory_events_;
};

}  // namespace smith::jail
