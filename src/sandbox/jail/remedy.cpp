#include "sandbox/jail/remedy.h"

#include "base/environment.h"
#include "base/text.h"

namespace smith::jail {

std::string namespaces_fix() {
  const auto setting = [](const char* path) { return std::string(trim(read_file(path, 100).value_or(""))); };
  std::error_code error;
  if (fs::exists("/.dockerenv", error) || fs::exists("/run/.containerenv", error)) {
    return "run smith outside this container, or in one whose seccomp and AppArmor profiles allow user namespaces";
  }
  if (setting("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1") {
    return "sudo " + as_shell_word((helper_folder() / "allow-namespaces").string());
  }
  if (setting("/proc/sys/user/max_user_namespaces") == "0")
    return "ask the administrator to raise user.max_user_namespaces";
  return "use Linux 5.15 or later, with unprivileged user namespaces allowed";
}

}  // namespace smith::jail
