#include "checks/project_sources.h"

#include <algorithm>
#include <array>
#include <deque>

#include "base/text.h"
#include "checks/log_lines.h"
#include "checks/statements.h"
#include "checks/test_files.h"
#include "schema/codec.h"
#include "workspace/secrets/git_folder.h"

namespace smith::checks {
namespace {

constexpr size_t kMaxSourcesRead = 5'000;
constexpr size_t kMaxFoldersRead = 5'000;
constexpr size_t kMaxSourceBytes = 256 << 10;
constexpr std::array kNamesOfCode = {"*.py",   "*.[jt]s",  "*.[cm][jt]s", "*.[jt]sx", "*.go", "*.rs",
                                     "*.[ch]", "*.[ch]pp", "*.cc",        "*.java",   "*.kt", "*.rb",
                                     "*.php",  "*.cs",     "*.sh",        "*.bats"};
constexpr std::array kForeignFolders = {".*", "node_modules", "target", "build", "dist", "*venv", "vendor"};

/// JavaScript may leave out the ending, as in `require("../vectors")`.
bool names_file(std::string_view text, const fs::path& path) {
  const std::string bare = "/" + path.stem().string();
  return contains(text, path.filename().string()) || contains(text, bare + "'") || contains(text, bare + "\"");
}

}  // namespace

void ProjectSources::read_once() {
  if (std::exchange(is_read_, true)) return;
  std::deque<fs::path> folders{""};
  for (size_t at = 0; at < std::min(folders.size(), kMaxFoldersRead); ++at) {
    for (const auto& entry :
         workspace::diff::list_folder(root_ / folders[at]).value_or(std::vector<workspace::diff::Entry>())) {
      const fs::path path = folders[at] / entry.name;
      if (entry.is_folder && !fits_any(entry.name, kForeignFolders)) folders.push_back(path);
      if (entry.is_folder || !fits_any(entry.name, kNamesOfCode)) continue;
      if (tests_.size() + others_.size() == kMaxSourcesRead) return;
      const bool is_test = has_test_name(path, "", root_);
      (is_test ? tests_ : others_).push_back({path, workspace::read_plain(root_, path, kMaxSourceBytes)});
    }
  }
}

bool ProjectSources::is_named_by_tests(const fs::path& path) {
  read_once();
  return std::ranges::any_of(
      tests_, [&](const Source& test) { return holds_test_cases(test.path) && names_file(test.text, path); });
}

bool ProjectSources::is_only_for_tests(const fs::path& path) {
  read_once();
  if (std::ranges::any_of(others_, [&](const Source& other) { return names_file(other.text, path); })) return false;
  return std::ranges::any_of(tests_, [&](const Source& test) {
    // Go's tests need not name the code that they test, since it is in their own package.
    const auto is_tested = [&](const Source& code) {
      return test.path.extension() == ".go" || contains(test.text, code.path.stem().string());
    };
    return names_file(test.text, path) && std::ranges::any_of(others_, is_tested);
  });
}

std::string with_indirect_commands(const std::string& check, const fs::path& root) {
  std::string commands = check;
  const std::string makefile = workspace::read_plain(root, "Makefile", kMaxSourceBytes);
  for (const Statement& rule : make_rules(contains(check, "make") ? makefile : std::string_view(), check))
    if (rule.is_test) commands += "\n" + replace_all(rule.text, "\t@", "\t");

  const Json manifest = parse_json(workspace::read_plain(root, "package.json", kMaxSourceBytes)).value_or(Json());
  const Json& scripts = member(manifest, "scripts");
  for (const auto& script : scripts.items())
    if (script.value().is_string() && mentions_tests(script.key()))
      commands += "\n" + script.value().get<std::string>();
  return commands;
}

}  // namespace smith::checks
