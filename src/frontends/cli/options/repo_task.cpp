#include "frontends/cli/options/repo_task.h"

#include "base/text.h"
#include "frontends/cli/terminal/terminal.h"
#include "tasks/repository/apply_run.h"
#include "tasks/repository/task.h"
#include "workspace/view/project.h"

namespace smith::cli {
namespace {

Result<fs::path> chosen_repository(const std::string& named) {
  if (!named.empty()) return workspace::find_root(named);
  if (const std::optional<fs::path> top = workspace::enclosing_work_tree(".")) return *top;
  return fail(Cause::input,
              "this folder is not in a git work tree. To work on it anyway, pass `--repo .`; to work on no files, pass "
              "--no-repo.");
}

/// `glob` itself, and what it means as a path that is absolute or starts from the current folder.
std::vector<std::string> interpretations_of(const std::string& glob, const fs::path& root) {
  std::vector<std::string> meanings = {glob};
  if (!contains(glob, "/")) return meanings;
  std::error_code error;
  fs::path path = fs::absolute(glob, error).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  path = fs::weakly_canonical(path.parent_path(), error) / path.filename();
  if (error || path == root || !is_within(path, root)) return meanings;
  const std::string inside = path.lexically_relative(root);
  meanings.push_back(fs::exists(fs::symlink_status(path, error)) ? workspace::glob_of_path(inside) : "/" + inside);
  return meanings;
}

/// Warns now, while the user can still stop the run, of each glob that matches nothing.
std::vector<std::string> resolved_globs(const char* flag, const std::vector<std::string>& globs, const fs::path& root) {
  std::vector<std::string> resolved;
  for (const std::string& glob : globs) {
    const std::vector<std::string> meanings = interpretations_of(glob, root);
    resolved.insert(resolved.end(), meanings.begin(), meanings.end());
    if (workspace::matches_anything(root, meanings)) continue;
    tell_on_stderr(fmt::format("warning: {} {} matches nothing in {}", flag, glob, root.string()));
  }
  return resolved;
}

}  // namespace

bool has_repo_flags(session::RunSpec spec) {
  spec.repo.no_repo = false;
  return session::any_chosen(spec, session::repo_setting_groups());
}

Result<session::RepoGoal> resolve_repo_goal(session::RunSpec typed, const session::RunSpec& stored) {
  session::RepoGoal& repo = typed.repo;
  std::string root = stored.repo.repository;
  if (!repo.repository.empty() || root.empty()) root = SMITH_TRY(chosen_repository(repo.repository));
  repo.goal = stored.repo.goal;
  repo.repository = root;
  repo.hide = resolved_globs("--hide", repo.hide, root);
  repo.hide.insert(repo.hide.begin(), stored.repo.hide.begin(), stored.repo.hide.end());
  repo.reveal = resolved_globs("--reveal", repo.reveal, root);
  typed = SMITH_TRY(session::fill_from_stored(typed, stored, session::repo_setting_groups()));
  repo.check = std::string(trim(repo.check));
  repo.setup = std::string(trim(repo.setup));
  return repo;
}

Result<std::optional<session::Task>> repo_task(const std::string& goal, const session::RunSpec& spec,
                                               std::function<void(std::string_view)> tell) {
  if (spec.repo.no_repo && has_repo_flags(spec))
    return fail(Cause::input, "--no-repo cannot go with --repo, --check, --apply or another flag for a repository");
  if (spec.repo.no_repo) return std::nullopt;
  session::RepoGoal wanted = SMITH_TRY(resolve_repo_goal(spec));
  wanted.goal = goal;
  return tasks::new_repo_task(wanted, std::move(tell));
}

Result<> apply_and_tell(const fs::path& run_folder, bool force, const Deadline& until) {
  const auto [record, review] = SMITH_TRY(tasks::apply_run(run_folder, force, until));
  const size_t count = record.files.size();
  const std::string news = count == 0 ? "The run changed nothing, so there is nothing to apply."
                                      : fmt::format("Applied the patch to {} in {}.",
                                                    counted(static_cast<int64_t>(count), "file"), record.path);
  tell_on_stderr(news);
  if (!review.empty()) tell_on_stderr("It is not verified. Review it before you use it:");
  for (const ReviewReason& reason : review)
    tell_on_stderr(fmt::format("  {}: {}", schema::name_of(reason.kind), reason.detail));
  return {};
}

}  // namespace smith::cli
