#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/files.h"

/// The kernel's settings and figures under /proc and /sys.
namespace smith::jail {

/// Writes a setting, in the one call that the kernel expects.
Result<> write_setting(const fs::path& path, std::string_view value);

/// Empty if the file cannot be read, as when its process has just ended.
std::string read_setting(const fs::path& path);

/// The number that follows `label` in `text`, or 0.
int64_t number_after(std::string_view text, std::string_view label);

/// Gives a process that is new in its user namespace its ids there. Each map is lines of "inside outside 1".
Result<> write_id_maps(const std::string& process, const std::string& users, const std::string& groups);

struct Process {
  pid_t pid = 0;
  int64_t threads = 0;
};

/// Every process below this one, zombies included.
std::vector<Process> descendants();

/// Kills and reaps every process below this one, which must be a subreaper.
void kill_descendants();

}  // namespace smith::jail
