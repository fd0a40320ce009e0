#include "sandbox/jail/box/broker/proc_files.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"
#include "sandbox/jail/box/kernel_files.h"

namespace smith::jail {
namespace {

// None is a link. Left out are `mem`, and those that describe the host, such as `net`, `mountinfo` and `cgroup`.
constexpr auto kOwnEntries = std::to_array<std::string_view>(
    {"auxv", "children", "cmdline", "comm", "environ", "fd", "fdinfo", "io", "limits", "maps", "oom_score",
     "oom_score_adj", "schedstat", "smaps", "smaps_rollup", "stat", "statm", "status", "task"});

bool is_decimal(std::string_view text) {
  return !text.empty() && text.size() < 10 && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_own_entry(std::span<const std::string> parts) {
  if (parts.size() >= 2 && parts[0] == "task" && is_decimal(parts[1])) parts = parts.subspan(2);
  if (parts.size() == 2) return parts[0] == "fdinfo" && is_decimal(parts[1]);
  return parts.empty() || (parts.size() == 1 && std::ranges::count(kOwnEntries, parts[0]) > 0);
}

// The folder is opened before the process is judged. If its id is reused meanwhile, the folder is that of a dead
// process, and holds nothing.
Fd open_jailed_process(const BrokeredCall& call, const std::string& name) {
  const bool is_caller = name == "self" || name == "thread-self";
  if (!is_caller && !is_decimal(name)) return {};
  const int64_t pid = is_caller ? call.process() : number_after(name, "");
  const std::string thread = name == "thread-self" ? fmt::format("/task/{}", call.thread()) : "";
  Fd folder(::open(fmt::format("/proc/{}{}", pid, thread).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  const bool is_jailed = is_caller ? call.is_waiting() : std::ranges::count(descendants(), pid, &Process::pid) > 0;
  return is_jailed ? std::move(folder) : Fd();
}

}  // namespace

void open_proc_file(const BrokeredCall& call, std::string_view path, int flags) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(path, '/')) {
    if (!part.empty()) parts.emplace_back(part);
  }
  const bool may_be_given =
      (flags & O_ACCMODE) == O_RDONLY && !parts.empty() && is_own_entry(std::span(parts).subspan(1));
  const Fd folder = may_be_given ? open_jailed_process(call, parts.front()) : Fd();
  if (!folder) {
    call.leave_to_kernel();
    return;
  }
  parts.front() = ".";
  const int wanted = O_RDONLY | O_NOFOLLOW | O_CLOEXEC | (flags & O_DIRECTORY);
  call.give(Fd(::openat(folder.get(), join(parts, "/").c_str(), wanted)), flags);
}

}  // namespace smith::jail
