#include "sandbox/jail/remedy.h"

#include "base/environment.h"
#include "base/text.h"

namespace smith::jail {

namespace {

std::string fix_for_this_host() {
  const auto setting = [](const char* path) { return std::string(trim(read_file(path, 100).value_or(""))); };
  std::error_code error;
  if (fs::exists("/.dockerenv", error) || fs::exists("/run/.containerenv", error)) {
    return "run smith outside this container, or in one whose seccomp and AppArmor profiles allow user namespaces";
  }
  if (setting("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1") {
    return fmt::format(
        "run `sudo {}`. It adds an AppArmor profile that allows user namespaces to this installation's "
        "sandbox, and to whoever runs or replaces its smith-box. Other programs stay restricted",
        as_shell_word((helper_folder() / "allow-namespaces").string()));
  }
  if (setting("/proc/sys/user/max_user_namespaces") == "0")
    return "ask the administrator to raise user.max_user_namespaces";
  return "use Linux 5.15 or later, with unprivileged user namespaces allowed";
}

}  // namespace

std::string namespaces_fix(const std::string& reason) {
  return contains(reason, "sandbox config") ? "change the sandbox config" : fix_for_this_host();
}

}  // namespace smith::jail
