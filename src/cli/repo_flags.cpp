#include "cli/repo_flags.h"

#include <cstdio>

#include "base/text.h"
#include "run/repo_record.h"
#include "run/repo_task.h"
#include "workspace/project.h"

namespace smith::cli {
namespace {

constexpr const char* kRepoHeading = "Repository";

Result<fs::path> chosen_repository(const RepoFlags& flags) {
  if (!flags.repo.empty()) return workspace::find_root(flags.repo);
  if (const std::optional<fs::path> top = workspace::enclosing_work_tree(".")) return *top;
  return fail(Cause::input, "this folder is not in a git work tree. Name a folder with --repo, or pass --no-repo.");
}

/// The glob that matches this one path from the top of the tree.
std::string glob_of(const std::string& path) {
  std::string glob = "/";
  for (const char c : path) glob += contains("*?[\\", {&c, 1}) ? std::string{'\\', c} : std::string{c};
  return glob;
}

/// `glob` itself, and what it means as a path that is absolute or starts from the current folder.
std::vector<std::string> readings_of(const std::string& glob, const fs::path& root) {
  std::vector<std::string> readings = {glob};
  if (!contains(glob, "/")) return readings;
  std::error_code error;
  fs::path path = fs::absolute(glob, error).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  path = fs::weakly_canonical(path.parent_path(), error) / path.filename();
  if (error || path == root || !is_within(path, root)) return readings;
  const std::string inside = path.lexically_relative(root);
  readings.push_back(fs::exists(fs::symlink_status(path, error)) ? glob_of(inside) : "/" + inside);
  return readings;
}

/// Warns now, while the user can still stop the run, of each glob that matches nothing.
std::vector<std::string> resolved_globs(const char* flag, const std::vector<std::string>& globs, const fs::path& root) {
  std::vector<std::string> resolved;
  for (const std::string& glob : globs) {
    const std::vector<std::string> readings = readings_of(glob, root);
    resolved.insert(resolved.end(), readings.begin(), readings.end());
    if (workspace::matches_anything(root, readings)) continue;
    const std::string warning = fmt::format("warning: {} {} matches nothing in {}", flag, glob, root.string());
    std::fprintf(stderr, "%s\n", printable(warning).c_str());
  }
  return resolved;
}

}  // namespace

void add_repo_flags(const Flags& command, RepoFlags& flags) {
  Flags group = command.group(kRepoHeading);
  group.add("--repo", "DIR", flags.repo, "The folder to work on; by default the enclosing git work tree");
  group.add("--no-repo", flags.no_repo, "Work with no repository");
  group.add("--check", "CMD", flags.check, "A shell command that must pass with the patch, such as \"pytest -q\"");
  group.add("--hide", "GLOB", flags.hide, "More files to keep from the model; may repeat");
  group.add("--reveal", "GLOB", flags.reveal, "Files to show though they look like secrets; may repeat");
}

void add_apply_flag(const Flags& command, RepoFlags& flags) {
  command.group(kRepoHeading).add("--apply", flags.apply, "Write the patch to your tree if the task is solved");
}

Result<std::unique_ptr<run::Task>> repo_task(const std::string& goal, const RepoFlags& flags,
                                             const fs::path& key_file) {
  if (flags.no_repo && flags.any_given()) {
    return fail(Cause::input, "--no-repo cannot go with --repo, --check, --apply, --hide or --reveal");
  }
  if (flags.no_repo) return nullptr;
  const fs::path root = SMITH_TRY(chosen_repository(flags));
  run::RepoGoal wanted{goal, root, std::string(trim(flags.check)), resolved_globs("--hide", flags.hide, root),
                       resolved_globs("--reveal", flags.reveal, root)};
  std::error_code absent;
  if (const fs::path keys = fs::canonical(key_file, absent); !absent && is_within(keys, root)) {
    wanted.hide.push_back(glob_of(keys.lexically_relative(root)));
  }
  return run::new_repo_task(std::move(wanted));
}

Result<> apply_and_tell(const fs::path& run_folder, bool force, const Deadline& until) {
  const run::RepoRecord record = SMITH_TRY(run::apply_run(run_folder, force, until));
  const size_t count = record.files.size();
  const std::string news =
      count == 0 ? "The run changed nothing, so there is nothing to apply."
                 : fmt::format("Applied the patch to {} file{} in {}.", count, count == 1 ? "" : "s", record.path);
  std::fprintf(stderr, "%s\n", printable(news).c_str());
  return {};
}

}  // namespace smith::cli
