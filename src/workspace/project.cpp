#include "workspace/project.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/environment.h"
#include "workspace/copy.h"
#include "workspace/diff/request.h"
#include "workspace/diff/version.h"
#include "workspace/outer_rules.h"
#include "workspace/tree_folders.h"

namespace smith::workspace {
namespace {

constexpr size_t kMaxRulesBytes = 1 << 20;

std::string reason_to_copy(const Options& options, const Survey& survey) {
  if (std::ranges::count(options.disabled_walls, "namespaces") > 0) return "namespaces are disabled";
  if (!options.container.empty()) return "a container cannot show an overlay";
  if (survey.foreign)
    return fmt::format("./{} has another owner or group, which an overlay cannot write", *survey.foreign);
  return {};
}

}  // namespace

Result<std::unique_ptr<Project>> Project::open(Options options, const Deadline& deadline) {
  options.root = SMITH_TRY(find_root(options.root));
  if (!find_program("git")) return fail(Cause::system, "work on a repository needs git, which is not on PATH");
  jail::TreeFolder folder = SMITH_TRY(new_tree_folder());
  jail::SharedTree store = SMITH_TRY(jail::SharedTree::make_empty(std::move(folder), deadline));
  std::unique_ptr<Project> project(new Project(std::move(options), std::move(store)));

  const Options& chosen = project->options_;
  project->opened_ns_ = diff::now_ns();
  project->survey_ = SMITH_TRY(survey_tree(chosen.root, Secrets(chosen.hide, chosen.reveal), deadline));
  project->toolchains_ = find_toolchains(chosen.root);
  project->why_copied_ = reason_to_copy(chosen, project->survey_);
  SMITH_TRY(project->save_git_facts());
  return project;
}

Result<> Project::save_git_facts() const {
  const fs::path home = environment("HOME").value_or("/nonexistent");
  const fs::path settings = environment("XDG_CONFIG_HOME").value_or(home / ".config");
  std::string rules = read_file(settings / "git/ignore", kMaxRulesBytes).value_or("") + "\n";
  for (const auto& [work_tree, git] : survey_.repositories) {
    if (work_tree.empty()) rules += read_plain(git.common, "info/exclude");
    SMITH_TRY(write_file(diff::index_copy(store_.path(), work_tree), read_plain(git.own, "index")));
    if (const std::string head = head_commit(git); !head.empty()) {
      SMITH_TRY(write_file(diff::head_note(store_.path(), work_tree), head + "\n" + (git.common / "objects").string()));
    }
  }
  if (const std::optional<fs::path> top = enclosing_work_tree(root())) {
    SMITH_TRY(write_file(store_.path() / diff::kOuterRules, outer_ignore_rules(*top, root())));
  }
  return write_file(store_.path() / diff::kIgnoreRules, rules);
}

Result<jail::SharedTree> Project::new_overlay(const Deadline& deadline) const {
  jail::TreeFolder folder = SMITH_TRY(new_tree_folder());
  const fs::path path = folder.path;
  const Result<> masked = write_mask(root(), survey_, path / "upper");
  Result<jail::SharedTree> tree =
      masked ? jail::SharedTree::make_overlay(std::move(folder), root(), deadline) : fail(masked.error());
  if (!tree) remove_tree(path);
  return tree;
}

Result<jail::SharedTree> Project::new_tree(const Deadline& deadline) {
  if (!copies()) {
    Result<jail::SharedTree> tree = new_overlay(deadline);
    if (tree || has_overlay_) {
      has_overlay_ = true;
      return tree;
    }
    SMITH_TRY(deadline.check());
    why_copied_ = tree.error().message;
  }
  std::error_code error;
  if (!fs::exists(base(), error)) SMITH_TRY(copy_surveyed(root(), survey_, base(), deadline));
  jail::TreeFolder folder = SMITH_TRY(new_tree_folder());
  return jail::SharedTree::make_empty(std::move(folder), deadline);
}

Result<fs::path> find_root(const fs::path& given) {
  std::error_code error;
  const fs::path root = fs::canonical(given, error);
  if (error) return fail(Cause::input, "cannot use {} as the repository: {}", given.string(), error.message());
  if (!fs::is_directory(root, error)) return fail(Cause::input, "the repository {} is not a folder", given.string());
  if (root == root.root_path()) return fail(Cause::input, "/ cannot be the repository; name a project's folder");
  return root;
}

std::optional<fs::path> enclosing_work_tree(const fs::path& folder) {
  std::error_code error;
  for (fs::path at = fs::canonical(folder, error); !error && at != at.root_path(); at = at.parent_path()) {
    struct stat git{};
    // As git does, we pass over a repository that someone else has planted above us, in /tmp say.
    if (::lstat((at / ".git").c_str(), &git) == 0 && (git.st_uid == ::geteuid() || ::geteuid() == 0)) return at;
  }
  return std::nullopt;
}

}  // namespace smith::workspace
