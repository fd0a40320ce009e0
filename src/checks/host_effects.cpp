#include "checks/host_effects.h"

#include <algorithm>
#include <array>
#include <deque>

#include "base/child.h"
#include "base/inherited_variables.h"
#include "base/text.h"
#include "checks/log_lines.h"
#include "workspace/diff/changes.h"

namespace smith::checks {
namespace {

using workspace::diff::encode_path;
using workspace::diff::Kind;

constexpr int kMaxLinksFollowed = 40;  // The kernel has the same limit.
constexpr size_t kMaxHookBytes = 1 << 20;

constexpr std::array kHookNames = {"pre-*",
                                   "post-*",
                                   "*-msg",
                                   "update",
                                   "proc-receive",
                                   "reference-transaction",
                                   "push-to-checkout",
                                   "sendemail-validate",
                                   "fsmonitor-watchman",
                                   "p4-*"};

/// A program that installs git hooks, and reads what they should run from a file in the tree.
struct HookManager {
  const char* word;  ///< A word that appears in every hook that it installs.
  const char* settings;
};
constexpr std::array kHookManagers = std::to_array<HookManager>({
    {"pre-commit.com", ".pre-commit-config.y*ml"},
    {"prek", ".pre-commit-config.y*ml"},
    {"lefthook", "*lefthook*.*"},
    {"overcommit", ".overcommit.yml"},
    {"husky", ".huskyrc*"},
    {"lint-staged", "*lint*staged*"},
});

/// Follows a link of the patch through the tree as the patch leaves it. A link into `.git` counts as leading out.
bool leads_out(const std::string& link, const PatchedFiles& files, const fs::path& root) {
  const fs::path start(link);
  std::deque<fs::path> ahead(start.begin(), start.end());
  fs::path at;
  for (int followed = 0; !ahead.empty() && followed <= kMaxLinksFollowed;) {
    const fs::path name = ahead.front();
    ahead.pop_front();
    if (name == "/" || name == ".git" || (name == ".." && at.empty())) return true;
    if (name == "." || name.empty()) continue;
    at = name == ".." ? at.parent_path() : at / name;
    fs::path target;
    if (const auto patched = files.after.find(at); patched == files.after.end()) {
      std::error_code not_a_link;
      target = fs::read_symlink(root / at, not_a_link);
    } else if (patched->second.kind == Kind::link) {
      target = patched->second.bytes;
    }
    if (target.empty()) continue;
    ahead.insert(ahead.begin(), target.begin(), target.end());
    at = at.parent_path();
    ++followed;
  }
  return false;
}

/// Runs `git rev-parse` or `git config`. Both read git's settings, but neither starts a program that they name.
std::string ask_git(const fs::path& folder, std::vector<std::string> arguments, const Deadline& deadline) {
  std::vector<std::string> variables = inherited_variables({"HOME=", "XDG_CONFIG_HOME=", "GIT_CONFIG", "PATH="});
  arguments.insert(arguments.begin(), {"git", "--no-pager", "-c", "safe.directory=*"});
  const Result<Captured> ran =
      capture({std::move(arguments), std::move(variables), folder}, deadline.within(Seconds(10)));
  return ran && ran->exit.ok() ? ran->out : "";
}

/// The hooks that git runs in one work tree, and the files that they depend on.
class LiveHooks {
 public:
  LiveHooks(const fs::path& work_tree, const Deadline& deadline) : work_tree_(work_tree) {
    const std::string named(trim(ask_git(work_tree, {"rev-parse", "--git-path", "hooks"}, deadline)));
    if (named.empty()) return;
    folders_ = {real(work_tree / named)};
    // Husky's own hooks lie in `.husky/_`, and run those of the same names in the folder above.
    if (folders_[0].filename() == "_") folders_.push_back(folders_[0].parent_path());
    for (const fs::path& folder : folders_) {
      for (const auto& entry : workspace::diff::list_folder(folder).value_or(std::vector<workspace::diff::Entry>())) {
        std::error_code error;
        if (!is_hook_name(entry.name) || !fs::is_regular_file(folder / entry.name, error)) continue;
        files_.insert(real(folder / entry.name));
        text_ += read_file(folder / entry.name, kMaxHookBytes).value_or("") + "\n";
      }
    }
    const std::string origins =
        ask_git(work_tree, {"config", "--list", "--show-origin", "--name-only", "-z"}, deadline);
    for (const std::string_view origin : split(origins, '\0')) {
      if (origin.starts_with("file:")) files_.insert(real(work_tree / origin.substr(5)));
    }
  }

  [[nodiscard]] bool depend_on(const fs::path& file) const {
    const std::string name = file.filename();
    const std::string path = file.lexically_relative(work_tree_);
    const bool is_beside = std::ranges::count(folders_, file.parent_path()) > 0;
    if (files_.contains(file) || (is_beside && is_hook_name(name))) return true;
    // A link could put other hooks in the place of the whole folder.
    if (std::ranges::any_of(folders_, [&](const fs::path& folder) { return is_within(folder, file); })) return true;
    const bool is_in_folder =
        std::ranges::any_of(folders_, [&](auto& folder) { return folder != work_tree_ && is_within(file, folder); });
    if (is_in_folder && !text_.empty() && !to_lower(name).starts_with("readme") && !name.ends_with(".md")) return true;
    const bool is_script =
        name.ends_with(".sh") ||
        (contains(path, "/") && fits_any(path, std::array{"scripts/*", "bin/*", "tools/*", "*hook*"}));
    if (is_script && contains(text_, path)) return true;
    return std::ranges::any_of(kHookManagers, [&](const HookManager& manager) {
      return line_fits(path, manager.settings) && contains(text_, manager.word);
    });
  }

 private:
  static bool is_hook_name(const std::string& name) { return fits_any(name, kHookNames) && !contains(name, "."); }
  static fs::path real(const fs::path& path) {
    std::error_code error;
    const fs::path found = fs::weakly_canonical(path, error);
    return found.has_filename() ? found : found.parent_path();
  }

  fs::path work_tree_;
  std::vector<fs::path> folders_;
  std::set<fs::path> files_;
  std::string text_;  ///< The text of all the hooks.
};

}  // namespace

std::vector<std::string> find_host_effects(const PatchedFiles& files, const workspace::Project& project,
                                           const Deadline& deadline) {
  const fs::path& root = project.root();
  if (files.after.empty()) return {};
  std::vector<LiveHooks> hooks;
  if (const std::optional<fs::path> top = workspace::enclosing_work_tree(root)) hooks.emplace_back(*top, deadline);
  for (const auto& [folder, git] : project.survey().repositories) {
    const auto is_inside = [&](const auto& file) { return file.first.starts_with(folder + "/"); };
    if (std::ranges::any_of(files.after, is_inside)) hooks.emplace_back(root / folder, deadline);
  }

  std::vector<std::string> found;
  for (const auto& [path, version] : files.after) {
    if (version.kind == Kind::link && leads_out(path, files, root)) {
      found.push_back(
          fmt::format("{} is a link that leads out of the tree, to {}", encode_path(path), encode_path(version.bytes)));
    } else if (version.kind != Kind::absent &&
               std::ranges::any_of(hooks, [&](const LiveHooks& each) { return each.depend_on(root / path); })) {
      found.push_back(fmt::format("{} is part of a git hook, which runs outside the sandbox", encode_path(path)));
    }
  }
  return found;
}

}  // namespace smith::checks
