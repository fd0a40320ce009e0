#include "workspace/apply/user_git.h"

#include "base/clip.h"
#include "base/environment.h"
#include "base/inherited_variables.h"
#include "base/text.h"
#include "workspace/view/project.h"

namespace smith::workspace {

UserGit::UserGit(fs::path top, Deadline deadline)
    : top_(std::move(top)),
      deadline_(std::move(deadline)),
      options_{"git", "--no-pager", "--literal-pathspecs", "--no-optional-locks"},
      variables_(inherited_variables(
          {"PATH=", "HOME=", "XDG_", "TZ=", "TMPDIR=", "EMAIL=", "GIT_CONFIG", "GIT_AUTHOR_", "GIT_COMMITTER_",
           "GNUPGHOME=", "GPG_TTY=", "SSH_AUTH_SOCK=", "DISPLAY=", "WAYLAND_DISPLAY=", "DBUS_SESSION_BUS_ADDRESS="})) {}

// With `-c`, a name could not hold an equals sign.
void UserGit::set(const std::string& name, const std::string& value) {
  const std::string variable = fmt::format("SMITH_GIT_SETTING_{}", options_.size());
  options_.push_back(fmt::format("--config-env={}={}", name, variable));
  variables_.push_back(fmt::format("{}={}", variable, value));
}

Result<UserGit> UserGit::open(const fs::path& folder, const Deadline& deadline) {
  const std::optional<fs::path> top = enclosing_work_tree(folder);
  if (!top) return fail(Cause::input, "{} is not in a git work tree", folder.string());
  UserGit git(*top, deadline);
  git.set("core.hooksPath", "/dev/null");
  git.set("core.fsmonitor", "");
  // Git would make an identity up from the names of the account and the machine.
  if (!environment("EMAIL")) git.set("user.useConfigOnly", "true");
  SMITH_TRY(git.run({"rev-parse", "--git-dir"}));
  // Whenever git writes an index, it may put a file that has changed lately through its filter.
  const std::string names = SMITH_TRY(git.run({"config", "--list", "--name-only", "-z"}));
  for (const std::string_view name : split(names, '\0')) {
    if (name.starts_with("filter.")) git.set(std::string(name), "");
  }
  return git;
}

UserGit UserGit::with_index(const fs::path& index) const {
  UserGit git = *this;
  git.variables_.push_back("GIT_INDEX_FILE=" + index.string());
  git.set("core.splitIndex", "false");
  git.set("index.sparse", "false");
  return git;
}

UserGit UserGit::with_deadline(Deadline deadline) const {
  UserGit git = *this;
  git.deadline_ = std::move(deadline);
  return git;
}

Result<std::string> UserGit::run(std::vector<std::string> arguments, std::string_view input) const {
  const std::string verb = arguments.front();
  arguments.insert(arguments.begin(), options_.begin(), options_.end());
  Captured ran = SMITH_TRY(capture({std::move(arguments), variables_, top_}, deadline_, 256 << 20, input));
  if (ran.exit.ok()) return std::move(ran.out);
  return fail(Cause::input, "git {} {}: {}", verb, ran.exit.describe(), printable(clip(trim(ran.err), 1000)));
}

Result<std::string> UserGit::ask(std::vector<std::string> arguments, std::string_view input) const {
  const std::string line = SMITH_TRY(run(std::move(arguments), input));
  return std::string(trim(line));
}

}  // namespace smith::workspace
