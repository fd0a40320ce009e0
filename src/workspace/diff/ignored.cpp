#include "workspace/diff/ignored.h"

#include <set>

#include "base/text.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/private_git.h"

namespace smith::workspace::diff {
namespace {

/// What tools leave behind, in projects that forgot to ignore it.
constexpr std::string_view kCaches = R"(*.py[co]
*.egg-info/
.eggs/
.pytest_cache/
.mypy_cache/
.ruff_cache/
.hypothesis/
.tox/
.nox/
.venv/
.coverage
.coverage.*
.cache/
node_modules/
.eslintcache
.gradle/
nohup.out
)";

std::string rules_in(const fs::path& tree, const std::string& file) {
  const Version rules = read_version(tree, file, 1 << 20).value_or(Version{});
  return rules.kind == Kind::link || rules.bytes.empty() ? std::string() : rules.bytes + "\n";
}

/// Git reads copies of the rules, so that it never meets a link or a FIFO of the model's.
Result<> copy_rules(const std::vector<std::string>& paths, const Folders& folders, const PrivateGit& git) {
  std::set<std::string> parents = {""};
  for (const std::string& path : paths) {
    for (fs::path at = fs::path(path).parent_path(); parents.insert(at).second;) at = at.parent_path();
  }
  for (const std::string& parent : parents) {
    const std::string file = below(parent, ".gitignore");
    const std::string rules = rules_in(folders.base, file) + rules_in(folders.view, file);
    if (!rules.empty()) SMITH_TRY(write_version(git.scratch(), file, {Kind::file, rules}));
  }
  return git.put("info/exclude", std::string(kCaches) + rules_in(folders.store, kIgnoreRules));
}

void keep_tracked(std::set<std::string>& ignored, const Folders& folders, const Request& request,
                  const PrivateGit& git) {
  for (const std::string& encoded : request.work_trees) {
    const std::string work_tree = decode_path(encoded);
    const Result<std::string> index = read_file(index_copy(folders.store, work_tree), 256 << 20);
    if (!index || !git.put("index", *index)) continue;
    // An index that this git cannot read tracks nothing.
    const std::string tracked = git.run({"ls-files", "-z"}).value_or("");
    for (const std::string_view path : split(tracked, '\0')) ignored.erase(below(work_tree, std::string(path)));
  }
}

}  // namespace

Result<std::vector<std::string>> without_ignored(std::vector<std::string> paths, const Folders& folders,
                                                 const Request& request) {
  if (paths.empty()) return paths;
  const PrivateGit git = SMITH_TRY(PrivateGit::make());
  SMITH_TRY(copy_rules(paths, folders, git));
  std::string question;
  // Without the dot, git reads a leading colon as magic.
  for (const std::string& path : paths) question += "./" + path + '\0';
  const std::string answer = SMITH_TRY(git.run({"check-ignore", "--no-index", "--stdin", "-z"}, question));

  std::set<std::string> ignored;
  bool any_was_there = false;
  for (const std::string_view path : split(answer, '\0')) {
    if (path.empty()) continue;
    ignored.emplace(path.substr(2));
    any_was_there = any_was_there || ::access((folders.base / path).c_str(), F_OK) == 0;
  }
  if (any_was_there) keep_tracked(ignored, folders, request, git);
  std::erase_if(paths, [&](const std::string& path) { return ignored.contains(path); });
  return paths;
}

}  // namespace smith::workspace::diff
