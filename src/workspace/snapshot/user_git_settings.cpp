#include "workspace/snapshot/user_git_settings.h"

#include <vector>

#include "base/child.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"

namespace smith::workspace {
namespace {

constexpr size_t kMaxUserGitBytes = 1 << 20;

}  // namespace

std::map<std::string, std::string> user_core_settings(const std::string& names, const Deadline& deadline) {
  Command git{{"git", "config", "-z", "--get-regexp", "^core\\.(" + names + ")$"}, {"GIT_DIR=/nonexistent"}, "/"};
  for (const char* name :
       {"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"}) {
    if (const auto value = environment(name)) git.environment.push_back(fmt::format("{}={}", name, *value));
  }
  const std::string listed = capture(git, deadline, kMaxUserGitBytes).value_or(Captured()).out;
  std::map<std::string, std::string> settings;
  for (const std::string_view entry : split(listed, '\0')) {
    const std::vector<std::string_view> lines = split(entry, '\n');
    if (lines.size() == 2) settings[std::string(lines[0].substr(lines[0].find('.') + 1))] = lines[1];
  }
  return settings;
}

std::string read_user_git_file(const std::string& configured, const std::string& usual_name) {
  const fs::path home = environment("HOME").value_or("/nonexistent");
  fs::path file = configured.starts_with("~/") ? home / configured.substr(2) : fs::path(configured);
  if (file.empty()) file = fs::path(environment("XDG_CONFIG_HOME").value_or(home / ".config")) / "git" / usual_name;
  return read_file(file, kMaxUserGitBytes).value_or("");
}

}  // namespace smith::workspace
