#include "sandbox/jail/box/kernel_files.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <charconv>
#include <csignal>

#include "base/fd.h"
#include "base/text.h"

namespace smith::jail {

Result<> write_setting(const fs::path& path, std::string_view value) {
  const Fd file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file || ::write(file.get(), value.data(), value.size()) < 0) return fail_errno("cannot write {}", path.string());
  return {};
}

std::string read_setting(const fs::path& path) { return read_file(path, 16 << 20).value_or(""); }

int64_t number_after(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return 0;
  text = trim(text.substr(at + label.size()));
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

Result<> write_id_maps(const std::string& process, const std::string& users, const std::string& groups) {
  const fs::path folder = fs::path("/proc") / process;
  SMITH_TRY(write_setting(folder / "setgroups", "deny"));
  SMITH_TRY(write_setting(folder / "uid_map", users));
  return write_setting(folder / "gid_map", groups);
}

std::vector<Process> descendants() {
  std::vector<Process> found{{::getpid()}};
  for (size_t next = 0; next < found.size(); ++next) {
    std::error_code gone;
    fs::directory_iterator thread(fmt::format("/proc/{}/task", found[next].pid), gone);
    for (; !gone && thread != fs::directory_iterator(); thread.increment(gone)) {
      ++found[next].threads;
      const std::string children = read_setting(thread->path() / "children");
      for (const std::string_view child : split(children, ' ')) {
        if (const auto pid = static_cast<pid_t>(number_after(child, "")); pid > 0) found.push_back({pid});
      }
    }
  }
  found.erase(found.begin());
  return found;
}

void kill_descendants() {
  // Only our own children are signalled: until we reap one, its pid cannot be reused. Their children
  // become ours for the next round.
  const std::string list = fmt::format("/proc/self/task/{}/children", ::getpid());
  do {
    const std::string children = read_setting(list);
    for (const std::string_view child : split(children, ' ')) {
      const auto pid = static_cast<pid_t>(number_after(child, ""));
      if (pid <= 0) continue;
      ::kill(-pid, SIGKILL);  // Its whole group, if it leads one, so that forking is no escape.
      ::kill(pid, SIGKILL);
    }
    ::usleep(200);
    errno = 0;
    while (::waitpid(-1, nullptr, WNOHANG | __WALL) > 0) {
    }
  } while (errno != ECHILD);
}

}  // namespace smith::jail
