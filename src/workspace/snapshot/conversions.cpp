#include "workspace/snapshot/conversions.h"

#include <algorithm>
#include <array>

#include "base/child.h"
#include "base/environment.h"
#include "base/text.h"
#include "workspace/diff/version.h"

namespace smith::workspace {
namespace {

constexpr size_t kMaxAttributesBytes = 1 << 20;

/// The user's and the system's settings about conversions, by their names in the section `core`. No repository's
/// config is read.
std::map<std::string, std::string> own_conversion_settings(const Deadline& deadline) {
  Command git{{"git", "config", "-z", "--get-regexp", R"(^core\.(autocrlf|eol|attributesfile)$)"},
              {"GIT_DIR=/nonexistent"},
              "/"};
  for (const char* name :
       {"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"}) {
    if (const auto value = environment(name)) git.environment.push_back(fmt::format("{}={}", name, *value));
  }
  const std::string listed = capture(git, deadline, kMaxAttributesBytes).value_or(Captured()).out;
  std::map<std::string, std::string> settings;
  for (const std::string_view entry : split(listed, '\0')) {
    const std::vector<std::string_view> lines = split(entry, '\n');
    if (lines.size() == 2) settings[std::string(lines[0].substr(lines[0].find('.') + 1))] = lines[1];
  }
  return settings;
}

std::string own_attributes(const std::string& configured) {
  const fs::path home = environment("HOME").value_or("/nonexistent");
  fs::path file = configured.starts_with("~/") ? home / configured.substr(2) : fs::path(configured);
  if (file.empty()) file = fs::path(environment("XDG_CONFIG_HOME").value_or(home / ".config")) / "git/attributes";
  return read_file(file, kMaxAttributesBytes).value_or("");
}

bool names_conversion(std::string_view text) {
  constexpr std::array kWords = {"filter", "text", "eol", "crlf", "ident", "working-tree-encoding"};
  return std::ranges::any_of(kWords, [&](const char* word) { return contains(text, word); });
}

}  // namespace

Result<> add_conversion_settings(Survey& survey, const Deadline& deadline) {
  if (survey.repositories.empty()) return {};
  std::map<std::string, std::string> settings = own_conversion_settings(deadline);
  SMITH_TRY(deadline.check());
  const std::string attributes = own_attributes(settings["attributesfile"]);
  settings["attributesfile"] = attributes.empty() ? "" : ".git/info/user-attributes";
  std::string config;
  for (const auto& [name, value] : settings) {
    if (!value.empty()) config += fmt::format("[core]\n{} = {}\n", name, value);
  }
  for (const auto& [work_tree, git] : survey.repositories) {
    const std::string folder = diff::below(work_tree, ".git/");
    if (!survey.added.contains(folder + "HEAD")) continue;
    // They go first, so that the repository's own settings override them.
    survey.added[folder + "config"].insert(0, config);
    if (!attributes.empty()) survey.added[folder + "info/user-attributes"] = attributes;
    if (std::string own = read_plain(git.common, "info/attributes", kMaxAttributesBytes); !own.empty()) {
      survey.added[folder + "info/attributes"] = std::move(own);
    }
  }
  return {};
}

bool may_convert(const Survey& survey, const fs::path& tree, const std::vector<std::string>& attribute_files) {
  std::vector<std::string> files = attribute_files;
  for (const auto& [work_tree, git] : survey.repositories) {
    for (const char* name : {".git/config", ".git/info/attributes", ".git/info/user-attributes"}) {
      files.push_back(diff::below(work_tree, name));
    }
  }
  return !survey.repositories.empty() &&
         std::ranges::any_of(files, [&](const std::string& file) { return names_conversion(read_plain(tree, file)); });
}

}  // namespace smith::workspace
