#include "workspace/view/outer_rules.h"

#include <fnmatch.h>

#include "base/text.h"
#include "workspace/secrets/git_folder.h"

namespace smith::workspace {
namespace {

/// Rewrites ignore `rules` to be relative to the subfolder `name`. Empty if they ignore that subfolder.
std::string rules_one_level_down(const std::string& rules, const std::string& name) {
  std::string lowered;
  bool ignores_folder = false;
  for (std::string_view rule : split_lines(rules)) {
    rule = trim_end(rule);
    if (rule.empty() || rule.starts_with('#')) continue;
    const bool negates = rule.starts_with('!');
    if (negates) rule.remove_prefix(1);
    const bool floats = rule.starts_with("**/") || !contains(rule.substr(0, rule.size() - 1), "/");
    if (floats) lowered += fmt::format("{}{}\n", negates ? "!" : "", rule);
    if (rule.starts_with("**/")) rule.remove_prefix(3);
    if (rule.starts_with('/')) rule.remove_prefix(1);
    const std::string first(rule.substr(0, rule.find('/')));
    if (::fnmatch(first.c_str(), name.c_str(), 0) != 0) continue;
    if (const std::string_view rest = rule.substr(first.size()); rest.size() > 1) {
      lowered += fmt::format("{}{}\n", negates ? "!" : "", rest.starts_with("/**/") ? rest.substr(1) : rest);
    } else {
      ignores_folder = !negates;
    }
  }
  return ignores_folder ? "" : lowered + "\n";
}

}  // namespace

std::string outer_ignore_rules(const fs::path& top, const fs::path& root) {
  std::string rules;
  if (top == root) return rules;
  fs::path folder = top;
  for (const fs::path& name : root.lexically_relative(top)) {
    rules = rules_one_level_down(rules + read_plain(folder, ".gitignore", 1 << 20), name);
    if (rules.empty()) break;
    folder /= name;
  }
  return rules;
}

}  // namespace smith::workspace
