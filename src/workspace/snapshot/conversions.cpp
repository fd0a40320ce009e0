#include "workspace/snapshot/conversions.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "workspace/diff/version.h"
#include "workspace/snapshot/user_git_settings.h"

namespace smith::workspace {
namespace {

constexpr size_t kMaxAttributesBytes = 1 << 20;

bool names_conversion(std::string_view text) {
  constexpr std::array kWords = {"filter", "text", "eol", "crlf", "ident", "working-tree-encoding"};
  return std::ranges::any_of(kWords, [&](const char* word) { return contains(text, word); });
}

}  // namespace

Result<> add_conversion_settings(Survey& survey, const Deadline& deadline) {
  if (survey.repositories.empty()) return {};
  std::map<std::string, std::string> settings = user_core_settings("autocrlf|eol|attributesfile", deadline);
  SMITH_TRY(deadline.check());
  const std::string attributes = read_user_git_file(settings["attributesfile"], "attributes");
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
