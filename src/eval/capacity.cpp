#include "eval/capacity.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace smith::eval {
namespace {

// How many file descriptors each part needs, with some to spare.
constexpr size_t kFilesOfProcess = 64;
constexpr size_t kFilesOfJob = 15;
constexpr size_t kFilesOfTree = 32;
constexpr size_t kFilesOfInterpreter = 12;

}  // namespace

size_t usual_test_runs(uint64_t bytes_each) {
  cpu_set_t set;
  const size_t cores = ::sched_getaffinity(0, sizeof set, &set) == 0 ? static_cast<size_t>(CPU_COUNT(&set)) : 1;
  if (bytes_each == 0) return cores;
  const auto memory = static_cast<uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  return std::clamp<size_t>(memory / bytes_each, 1, cores);
}

std::optional<std::string> fit_to_open_files(Capacity& capacity) {
  capacity.workspaces = std::min(capacity.workspaces, capacity.jobs);
  const size_t of_workspace = capacity.has_trees ? kFilesOfTree : kFilesOfInterpreter;
  const size_t wanted = capacity.jobs * kFilesOfJob + capacity.workspaces * of_workspace;
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= kFilesOfProcess + wanted) return std::nullopt;
  const rlimit raised{std::min<rlim_t>(kFilesOfProcess + wanted, limit.rlim_max), limit.rlim_max};
  if (::setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  const size_t room = limit.rlim_cur - std::min<size_t>(limit.rlim_cur, kFilesOfProcess);
  if (room >= wanted) return std::nullopt;
  capacity.jobs = std::max<size_t>(capacity.jobs * room / wanted, 1);
  capacity.workspaces = std::max<size_t>(capacity.workspaces * room / wanted, 1);
  return "the limit on open files (ulimit -Hn) lowers --jobs to " + std::to_string(capacity.jobs);
}

}  // namespace smith::eval
