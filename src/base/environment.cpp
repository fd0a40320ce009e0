#include "base/environment.h"

#include <unistd.h>

#include <cstdlib>

#include "base/text.h"

namespace smith {
namespace {

fs::path xdg_folder(const char* kind, const char* variable, const char* usual) {
  std::error_code error;
  if (const auto home = environment("SMITH_HOME")) return fs::absolute(*home, error) / kind;
  if (const auto base = environment(variable); base && base->starts_with('/')) return fs::path(*base) / "smith";
  return fs::absolute(environment("HOME").value_or("."), error) / usual / "smith";
}

bool is_program(const fs::path& path) {
  std::error_code error;
  return ::access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path, error);
}

fs::path& chosen_helper_folder() {
  static auto& folder = *new fs::path;  // Never destroyed, since a host's threads may still run while it exits.
  return folder;
}

}  // namespace

std::optional<std::string> environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::vector<std::string> whole_environment() {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  return variables;
}

std::string with_home(std::string path) {
  if (path.starts_with("~/")) path.replace(0, 1, environment("HOME").value_or("~"));
  return path;
}

std::optional<fs::path> find_program(const std::string& name) {
  std::error_code error;
  if (contains(name, "/")) return is_program(name) ? std::optional(fs::absolute(name, error)) : std::nullopt;
  const std::string search_path = environment("PATH").value_or("/usr/local/bin:/usr/bin:/bin");
  for (const std::string_view folder : split(search_path, ':')) {
    if (folder.starts_with('/') && is_program(fs::path(folder) / name)) return fs::path(folder) / name;
  }
  return std::nullopt;
}

fs::path config_folder() { return xdg_folder("config", "XDG_CONFIG_HOME", ".config"); }
fs::path cache_folder() { return xdg_folder("cache", "XDG_CACHE_HOME", ".cache"); }
fs::path state_folder() { return xdg_folder("state", "XDG_STATE_HOME", ".local/state"); }

void set_helper_folder(fs::path folder) { chosen_helper_folder() = std::move(folder); }

fs::path helper_folder() {
  if (!chosen_helper_folder().empty()) return chosen_helper_folder();
  std::error_code error;
  return fs::read_symlink("/proc/self/exe", error).parent_path().parent_path() / "libexec/smith";
}

}  // namespace smith
