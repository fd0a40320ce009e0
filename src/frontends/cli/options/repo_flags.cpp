#include "frontends/cli/options/repo_flags.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/environment.h"
#include "base/text.h"
#include "frontends/cli/terminal/progress.h"
#include "frontends/cli/terminal/terminal.h"
#include "tasks/repository/record.h"
#include "tasks/repository/task.h"
#include "workspace/view/project.h"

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
    tell_on_stderr(fmt::format("warning: {} {} matches nothing in {}", flag, glob, root.string()));
  }
  return resolved;
}

Result<std::vector<int>> ports_among(const std::vector<std::string>& words) {
  std::vector<int> ports;
  for (const std::string_view word : words) {
    int port = 0;
    if (std::from_chars(word.begin(), word.end(), port).ptr != word.end() || port < 1 || port > 65535) {
      return fail(Cause::input, "--allow-port {}: give one TCP port of this machine's loopback, from 1 to 65535", word);
    }
    if (std::ranges::count(ports, port) == 0) ports.push_back(port);
  }
  return ports;
}

Result<> add_variable(const std::string& word, tasks::RepoGoal& goal) {
  const std::string name = word.substr(0, word.find('='));
  const auto is_letter = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 || !std::ranges::all_of(name, is_letter)) {
    // What was typed may be a secret.
    return fail(Cause::input, "--env takes NAME or NAME=VALUE, where the name is letters, digits and underscores");
  }
  if (name != word) {
    goal.values[name] = word.substr(name.size() + 1);
  } else if (std::ranges::none_of(whole_environment(), [&](auto& entry) { return entry.starts_with(name + "="); })) {
    return fail(Cause::input, "--env {0}: it is not set. Export it, or pass --env {0}=VALUE", name);
  }
  if (std::ranges::count(goal.env, name) == 0) goal.env.push_back(name);
  return {};
}

}  // namespace

Result<tasks::RepoGoal> with_repo_flags(tasks::RepoGoal goal, const RepoFlags& flags) {
  if (!flags.repo.empty() || goal.repository.empty()) goal.repository = SMITH_TRY(chosen_repository(flags));
  if (!flags.check.empty()) goal.check = trim(flags.check);
  if (!flags.setup.empty()) goal.setup = trim(flags.setup);
  for (std::string& glob : resolved_globs("--hide", flags.hide, goal.repository)) goal.hide.push_back(std::move(glob));
  if (!flags.reveal.empty()) goal.reveal = resolved_globs("--reveal", flags.reveal, goal.repository);
  if (!flags.allow_ports.empty()) goal.allow_ports = SMITH_TRY(ports_among(flags.allow_ports));
  goal.allow_test_changes |= flags.allow_test_changes;
  goal.allow_check_timeout |= flags.allow_check_timeout;
  goal.allow_blocked_check |= flags.allow_blocked_check;
  if (!flags.env.empty()) goal.env.clear();
  for (const std::string& word : flags.env) SMITH_TRY(add_variable(word, goal));
  return goal;
}

void add_repo_flags(const Flags& command, RepoFlags& flags) {
  Flags group = command.group(kRepoHeading);
  group.add("--repo", "DIR", flags.repo, "The folder to work on; by default the enclosing git work tree");
  group.add("--no-repo", flags.no_repo, "Work with no repository");
  group.add("--check", "CMD", flags.check, "A shell command that must pass with the patch, such as \"pytest -q\"");
  group.add("--setup", "CMD", flags.setup, "Run this first, jailed but with the network, such as \"npm ci\"");
  group.add("--allow-port", "N", flags.allow_ports, "A port of this machine's loopback that tests need; may repeat");
  group.add("--env", "NAME[=V]", flags.env, "A variable for commands, which the model can read; may repeat");
  group.add("--hide", "GLOB", flags.hide, "More files to keep from the model; may repeat");
  group.add("--reveal", "GLOB", flags.reveal, "Files to show though they look like secrets; may repeat");
}

void add_verdict_flags(const Flags& command, RepoFlags& flags) {
  Flags group = command.group(kRepoHeading);
  group.add("--allow-test-changes", flags.allow_test_changes,
            "Call a patch solved even if it passes only by its changes to tests");
  group.add("--allow-check-timeout", flags.allow_check_timeout,
            "A first run of the check that does not end is the bug to mend");
  group.add("--allow-blocked-check", flags.allow_blocked_check,
            "Go on even if the sandbox seems to be why the check fails");
  group.add("--apply", flags.apply, "Write the patch to your tree if the task is solved");
}

Result<std::optional<session::Task>> repo_task(const std::string& goal, const RepoFlags& flags) {
  if (flags.no_repo && flags.any_given()) {
    return fail(Cause::input, "--no-repo cannot go with --repo, --check, --apply or another flag for a repository");
  }
  if (flags.no_repo) return std::nullopt;
  tasks::RepoGoal wanted = SMITH_TRY(with_repo_flags({.goal = goal}, flags));
  return tasks::new_repo_task(wanted, progress_on_stderr().notice);
}

Result<> apply_and_tell(const fs::path& run_folder, bool force, const Deadline& until) {
  const auto [record, review] = SMITH_TRY(tasks::apply_run(run_folder, force, until));
  const size_t count = record.files.size();
  const std::string news =
      count == 0 ? "The run changed nothing, so there is nothing to apply."
                 : fmt::format("Applied the patch to {} file{} in {}.", count, count == 1 ? "" : "s", record.path);
  tell_on_stderr(news);
  if (!review.empty()) tell_on_stderr("It is not verified. Review it before you use it:");
  for (const ReviewReason& reason : review)
    tell_on_stderr(fmt::format("  {}: {}", schema::name_of(reason.kind), reason.detail));
  return {};
}

}  // namespace smith::cli
