#include "sandbox/jail/box/watchdog.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <csignal>

namespace smith::jail {
namespace {

uint64_t free_bytes(const std::string& folder) {
  struct statvfs disk{};
  return ::statvfs(folder.c_str(), &disk) == 0 ? disk.f_bavail * disk.f_frsize : 0;
}

bool is_mount_point(const fs::path& path) {
  struct statx status{};
  return ::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

// Images share files as hard links, so pulling or removing one image changes the ctime of files in another.
bool has_changed(const struct statx& status, const timespec& start, bool in_image) {
  const auto is_since = [&](const statx_timestamp& time) {
    return std::pair<int64_t, int64_t>(time.tv_sec, time.tv_nsec) >=
           std::pair<int64_t, int64_t>(start.tv_sec, start.tv_nsec);
  };
  if (!is_since(status.stx_ctime)) return false;
  if (!in_image || !S_ISREG(status.stx_mode) || status.stx_nlink == 1) return true;
  return is_since(status.stx_mtime) || ((status.stx_mask & STATX_BTIME) != 0 && is_since(status.stx_btime));
}

// A folder that cannot be listed might hold anything, so it is made readable first.
uint64_t bytes_changed_since(const fs::path& path, const timespec& start, bool in_image) {
  struct statx status{};
  if (::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &status) != 0) return 0;
  const bool changed = has_changed(status, start, in_image);
  uint64_t bytes = changed ? status.stx_blocks * 512 : 0;
  if (!S_ISDIR(status.stx_mode)) return bytes;
  if (changed && (status.stx_mode & 0500) != 0500) ::chmod(path.c_str(), status.stx_mode | 0500U);
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    if (!is_mount_point(entry->path())) bytes += bytes_changed_since(entry->path(), start, in_image);
  }
  return bytes;
}

int64_t total_of(const std::vector<Process>& processes, std::string_view file, std::string_view label) {
  int64_t total = 0;
  for (const Process& process : processes) {
    total += number_after(read_setting(fmt::format("/proc/{}/{}", process.pid, file)), label);
  }
  return total;
}

// An interpreter shares its workspace with commands, and must not be killed for what they wrote.
bool wrote_more_than(int64_t bytes) {
  const std::vector<Process> processes = descendants();
  return std::max(total_of(processes, "io", "wchar:"), total_of(processes, "io", "write_bytes:")) > bytes;
}

}  // namespace

Watchdog::Watchdog(const Plan& plan) : plan_(plan) {
  ::clock_gettime(CLOCK_REALTIME_COARSE, &start_);
  for (const std::string& folder : plan.on_disk) most_free_.push_back(free_bytes(folder));
}

std::optional<Seconds> Watchdog::interval() const {
  if (plan_.cgroup != nullptr && plan_.on_disk.empty()) return std::nullopt;
  return Seconds(0.05);
}

bool take_more_memory_than(int64_t megabytes, const std::vector<Process>& processes) {
  const int64_t limit = megabytes << 10;
  // Resident sizes are quick to read but count shared pages twice, so the slow and fair figure has the last word.
  if (total_of(processes, "status", "VmRSS:") <= limit) return false;
  int64_t fair = 0;
  for (const Process& process : processes) {
    // A process can hide that figure from us, and then the other counts.
    const int64_t share = total_of({process}, "smaps_rollup", "Pss:");
    fair += share > 0 ? share : total_of({process}, "status", "VmRSS:");
  }
  return fair > limit;
}

bool Watchdog::over_disk() {
  const auto limit = static_cast<uint64_t>(plan_.policy.resources.scratch_mb) << 20;
  // Walking a tree is slow, so it waits until a disk has lost a good part of the limit.
  bool shrunk = false;
  for (size_t at = 0; at < most_free_.size(); ++at) {
    const uint64_t now = free_bytes(plan_.on_disk[at]);
    most_free_[at] = std::max(most_free_[at], now);
    shrunk |= most_free_[at] - now > limit / 4;
  }
  if (!shrunk) return false;
  uint64_t used = 0;
  for (size_t at = 0; at < most_free_.size(); ++at) {
    most_free_[at] = free_bytes(plan_.on_disk[at]);
    used += bytes_changed_since(plan_.on_disk[at], start_, plan_.is_root());
  }
  // Only growth counts, so that a jail which is over the limit can still delete something.
  return used > std::max(limit, std::exchange(last_used_, used));
}

std::string Watchdog::enforce(pid_t program) {
  std::string limit;
  if (plan_.cgroup == nullptr) {
    const std::vector<Process> processes = descendants();
    int64_t tasks = 0;
    for (const Process& process : processes) tasks += process.threads;
    if (tasks > hard_process_limit(plan_.policy)) limit = "processes";
    if (take_more_memory_than(hard_memory_limit_mb(plan_.policy), processes)) limit = "memory";
  }
  if (over_disk() && (!plan_.is_interpreter() || wrote_more_than(plan_.policy.resources.scratch_mb * (1 << 20) / 4)))
    limit = "disk";
  if (limit.empty()) return {};

  const std::vector<Process> processes = descendants();
  if (program > 0 && (plan_.is_interpreter() || processes.size() == 1)) {
    ::kill(program, SIGKILL);
    return limit;
  }
  for (const Process& process : processes) {
    if (process.pid != program) ::kill(process.pid, SIGKILL);
  }
  return {};
}

}  // namespace smith::jail
