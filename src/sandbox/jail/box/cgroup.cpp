#include "sandbox/jail/box/cgroup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>
#include <optional>

#include "base/random.h"
#include "base/text.h"
#include "sandbox/jail/box/kernel_files.h"

namespace smith::jail {
namespace {

constexpr std::string_view kSupervisorGroup = "smith-supervisor";

// Our own group under a version 1 controller, or with "" in the version 2 tree.
std::optional<fs::path> own_group(std::string_view membership, std::string_view controller) {
  const std::string label = fmt::format(":{}:/", controller);
  for (const std::string_view line : split_lines(membership)) {
    const size_t at = line.find(label);
    if (at != std::string_view::npos) return fs::path("/sys/fs/cgroup") / controller / line.substr(at + label.size());
  }
  return std::nullopt;
}

// systemd marks such a group. In Debian 12 a user's own systemd does not, and only the unit that it wrote tells.
bool is_delegated(const fs::path& group) {
  if (::getxattr(group.c_str(), "user.delegate", nullptr, 0) > 0) return true;
  const fs::path units = fmt::format("/run/user/{}/systemd/transient", ::getuid());
  return group.has_filename() && contains(read_setting(units / group.filename()), "\nDelegate=yes\n");
}

// A version 2 group can give controllers to its children only while it holds no process itself. So in a group that
// systemd has delegated to us, smith and its helpers first move into a child group.
fs::path free_for_children(const fs::path& own) {
  if (own.filename() == kSupervisorGroup) return own.parent_path();
  if (!is_delegated(own)) return own;
  ::mkdir((own / kSupervisorGroup).c_str(), 0755);
  const std::string members = read_setting(own / "cgroup.procs");
  for (const std::string_view pid : split_lines(members))
    ignore(write_setting(own / kSupervisorGroup / "cgroup.procs", pid));
  ignore(write_setting(own / "cgroup.subtree_control", "+memory +pids"));
  return own;
}

std::string memory_bytes(const Policy& policy) { return std::to_string(hard_memory_limit_mb(policy) << 20); }

}  // namespace

Result<std::unique_ptr<Cgroup>> Cgroup::make(const Policy& policy) {
  auto cgroup = std::make_unique<Cgroup>();
  const std::string membership = read_setting("/proc/self/cgroup");
  const auto memory = own_group(membership, "memory");
  const auto pids = own_group(membership, "pids");
  const auto unified = own_group(membership, "");
  if (!(memory && pids) && !unified) return fail(Cause::system, "this kernel has no memory and pids controllers");
  SMITH_TRY(memory && pids ? cgroup->make_version_1(*memory, *pids, policy) : cgroup->make_version_2(*unified, policy));
  return cgroup;
}

Result<fs::path> Cgroup::add_group(const fs::path& parent, const char* member_file) {
  const fs::path group = parent / ("smith-" + random_hex(8));
  if (::mkdir(group.c_str(), 0755) != 0) return fail_errno("cannot make a control group");
  groups_.push_back(group);
  if (!member_files_.emplace_back(::open((group / member_file).c_str(), O_WRONLY | O_CLOEXEC))) {
    return fail_errno("cannot open a control group");
  }
  return group;
}

Result<> Cgroup::make_version_1(const fs::path& memory, const fs::path& pids, const Policy& policy) {
  // A thread that moves itself through `tasks` skips a lock that costs milliseconds.
  const fs::path for_memory = SMITH_TRY(add_group(memory, "tasks"));
  SMITH_TRY(write_setting(for_memory / "memory.limit_in_bytes", memory_bytes(policy)));
  ignore(write_setting(for_memory / "memory.memsw.limit_in_bytes", memory_bytes(policy)));  // Absent with no swap.
  memory_events_.reset(::open((for_memory / "memory.oom_control").c_str(), O_RDONLY | O_CLOEXEC));
  const fs::path for_pids = SMITH_TRY(add_group(pids, "tasks"));
  return write_setting(for_pids / "pids.max", std::to_string(hard_process_limit(policy)));
}

Result<> Cgroup::make_version_2(const fs::path& own, const Policy& policy) {
  const fs::path parent = free_for_children(own);
  const std::string offered = read_setting(parent / "cgroup.subtree_control");
  if (!contains(offered, "memory") || !contains(offered, "pids")) {
    return fail(Cause::system, "no control group is delegated to this process");
  }
  const fs::path group = SMITH_TRY(add_group(parent, "cgroup.procs"));
  SMITH_TRY(write_setting(group / "memory.max", memory_bytes(policy)));
  ignore(write_setting(group / "memory.swap.max", "0"));
  memory_events_.reset(::open((group / "memory.events").c_str(), O_RDONLY | O_CLOEXEC));
  return write_setting(group / "pids.max", std::to_string(hard_process_limit(policy)));
}

Cgroup::~Cgroup() {
  for (const fs::path& group : groups_) {
    // A group stays busy for a moment after its last process is reaped.
    for (int round = 0; round < 200 && ::rmdir(group.c_str()) != 0 && errno == EBUSY; ++round) ::usleep(5000);
  }
}

Result<> Cgroup::join() const {
  for (const Fd& member_file : member_files_) {
    if (::write(member_file.get(), "0", 1) != 1) return fail_errno("cannot enter the control group");
  }
  return {};
}

int64_t Cgroup::memory_kills() const {
  std::array<char, 512> text{};
  if (::pread(memory_events_.get(), text.data(), text.size() - 1, 0) <= 0) return 0;
  return number_after(text.data(), "oom_kill ");
}

}  // namespace smith::jail
