#include "workspace/toolchains/user_places.h"

#include <glob.h>

#include <map>

#include "base/environment.h"
#include "base/text.h"
#include "workspace/toolchains/toolchain_rows.h"

namespace smith::workspace {
namespace {

/// The folders that a place starts with, and the rest of it.
std::pair<std::vector<fs::path>, std::string> read_place(const std::string& place) {
  const size_t slash = std::min(place.find('/'), place.size());
  const std::string rest = place.substr(std::min(slash + 1, place.size()));
  if (slash == 0) return {{"/"}, rest};
  const std::string value = user_setting(place[0] == '~' ? "HOME" : place.substr(1, slash - 1)).value_or("");
  std::vector<fs::path> folders;
  for (const std::string_view folder : split(value, ':')) {
    if (folder.starts_with('/')) folders.push_back((fs::path(folder) / "").lexically_normal().parent_path());
  }
  return {folders, rest};
}

std::optional<std::string> saved_value(const SavedSetting& row) {
  const std::string text = read_setting(first_place({row.file}).value_or(""));
  for (std::string_view line : split_lines(text)) {
    line = trim(line);
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    if (!line.starts_with(row.before) || !line.ends_with(row.after)) continue;
    line.remove_prefix(row.before.size());
    const std::string value(line.substr(0, line.size() - row.after.size()));
    if (!value.empty()) return replace_all(value, "${user.home}", environment("HOME").value_or(""));
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> user_setting(const std::string& name) {
  static const std::map<std::string, std::string> defaults = {
      {"XDG_CACHE_HOME", "/.cache"}, {"XDG_CONFIG_HOME", "/.config"}, {"XDG_DATA_HOME", "/.local/share"}};
  if (std::optional<std::string> value = environment(name)) return value;
  for (const SavedSetting& row : saved_settings()) {
    if (row.variable == name) return saved_value(row);
  }
  const std::optional<std::string> home = environment("HOME");
  const auto usual = defaults.find(name);
  return home && usual != defaults.end() ? std::optional(*home + usual->second) : std::nullopt;
}

std::string read_setting(const fs::path& file) {
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return {};
  std::string text = read_file(file, 1 << 20).value_or("");
  for (size_t at = 0; file.extension() == ".xml" && (at = text.find("<!--", at)) != std::string::npos;) {
    const size_t end = text.find("-->", at);
    text.erase(at, end == std::string::npos ? end : end + 3 - at);
  }
  return text;
}

std::optional<fs::path> first_place(const std::vector<std::string>& places) {
  for (const std::string& place : places) {
    const auto [folders, rest] = read_place(place);
    if (!folders.empty()) return rest.empty() ? folders.front() : folders.front() / rest;
  }
  return std::nullopt;
}

std::vector<fs::path> existing_places(const std::vector<std::string>& places) {
  std::vector<fs::path> found;
  for (const std::string& place : places) {
    const auto [folders, rest] = read_place(place);
    for (const fs::path& folder : folders) {
      for (fs::path& path : matches_in(folder, rest)) found.push_back(std::move(path));
    }
  }
  return found;
}

std::vector<fs::path> matches_in(const fs::path& folder, const std::string& glob) {
  std::string pattern;
  for (const char c : (glob.empty() ? folder : folder / "").string()) {
    if (contains("*?[{\\", {&c, 1})) pattern += '\\';
    pattern += c;
  }
  glob_t found{};
  ::glob((pattern + glob).c_str(), GLOB_BRACE, nullptr, &found);
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

}  // namespace smith::workspace
