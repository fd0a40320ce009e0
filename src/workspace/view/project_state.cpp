#include "workspace/view/project_state.h"

#include "schema/codec.h"
#include "workspace/diff/changes.h"
#include "workspace/snapshot/user_git_settings.h"
#include "workspace/view/jailed.h"
#include "workspace/view/outer_rules.h"
#include "workspace/view/project.h"

namespace smith::workspace {
namespace {

std::string user_ignore_rules() {
  return read_user_git_file(user_core_settings("excludesfile", Deadline::after(Seconds(10)))["excludesfile"], "ignore");
}

/// Keeps what `diff::StartState` reads.
Result<> save_start_state(const fs::path& store, const std::string& work_tree, const GitFolder& git,
                          const std::string& prefix) {
  const fs::path index = diff::index_copy(store, work_tree);
  SMITH_TRY(make_folders(index));
  for (const auto& [name, bytes] : index_files(git)) SMITH_TRY(write_file(index / name, bytes));
  const diff::HeadNote note{diff::encode_path(head_commit(git)), diff::encode_path(git.object_folder_lines()),
                            diff::encode_path(prefix), !read_plain(git.common, "reftable/tables.list").empty()};
  return write_file(diff::head_note(store, work_tree), to_text(schema::write(note)));
}

}  // namespace

Result<> ProjectState::save_git_state() {
  // The user's own ignore rules do not apply to an image, so that its patch is the same for every user.
  std::string rules = options.image ? "" : user_ignore_rules() + "\n";
  sparse_work_trees.clear();
  for (const auto& [work_tree, git] : survey.repositories) {
    if (work_tree.empty()) rules += read_plain(git.common, "info/exclude");
    if (find_sparse_checkout(git)) sparse_work_trees.push_back(diff::encode_path(work_tree));
    SMITH_TRY(save_start_state(store.path(), work_tree, git, ""));
  }
  if (const std::optional<fs::path> top = enclosing_work_tree(options.root); top && !options.image) {
    SMITH_TRY(write_file(store.path() / diff::kOuterRules, outer_ignore_rules(*top, options.root)));
    if (*top != options.root && !survey.repositories.contains("")) outer_repository = find_git_folder(*top, *top);
    if (outer_repository) {
      outer_repository = with_alternates(std::move(*outer_repository));
      if (find_sparse_checkout(*outer_repository)) sparse_work_trees.emplace_back();
      SMITH_TRY(
          save_start_state(store.path(), "", *outer_repository, options.root.lexically_relative(*top).string() + "/"));
    }
  }
  return write_file(store.path() / diff::kIgnoreRules, rules);
}

diff::Request ProjectState::diff_request(const std::vector<std::string>& excluded) const {
  diff::Request request{.sparse_work_trees = sparse_work_trees};
  // Benchmarks' images make every file executable, so that a checkout alone would change its mode.
  request.ignores_modes = options.image.has_value();
  for (const std::vector<std::string>* paths : {&excluded, &survey.secrets, &survey.builds}) {
    for (const std::string& path : *paths) request.excluded.push_back(diff::encode_path(path));
  }
  if (outer_repository) request.work_trees.emplace_back();
  for (const auto& [path, git] : survey.repositories) request.work_trees.push_back(diff::encode_path(path));
  return request;
}

Result<std::string> ProjectState::ask_differ(const char* verb, const std::vector<jail::Mount>& mounts,
                                             const diff::Request& question, const Deadline& deadline) const {
  jail::Launch differ{.policy = command_policy(options.disabled_walls), .container = options.container};
  differ.policy.mounts.push_back({jail::Access::write, store.path(), "/store"});
  differ.policy.mounts.insert(differ.policy.mounts.end(), mounts.begin(), mounts.end());
  return run_differ(std::move(differ), {verb, "/base", "/store", "/base"}, to_text(schema::write(question)), deadline);
}

}  // namespace smith::workspace
