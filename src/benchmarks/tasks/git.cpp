#include "benchmarks/tasks/git.h"

#include "base/child.h"
#include "base/clip.h"
#include "base/inherited_variables.h"
#include "base/text.h"
#include "workspace/view/tree_folders.h"

namespace smith::own_tasks {
namespace {

constexpr size_t kMaxGitListingBytes = 256 << 20;

Result<std::string> run_git_with(std::vector<std::string> variables, const fs::path& folder,
                                 std::vector<std::string> arguments, const Deadline& deadline, std::string_view input) {
  const std::string verb = arguments.front();
  arguments.insert(arguments.begin(), {"git", "--literal-pathspecs", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
                                       "-c", "core.logAllRefUpdates=false", "-c", "core.fsync=none"});
  Captured ran =
      SMITH_TRY(capture({std::move(arguments), std::move(variables), folder}, deadline, kMaxGitListingBytes, input));
  if (ran.exit.ok()) return std::move(ran.out);
  return fail(Cause::input, "git {} {}: {}", verb, ran.exit.describe(), printable(clip(trim(ran.err), 1000)));
}

}  // namespace

Result<std::string> plain_git(const fs::path& folder, std::vector<std::string> arguments, const Deadline& deadline,
                              std::string_view input) {
  std::vector<std::string> variables = inherited_variables({"PATH="});
  variables.insert(variables.end(), {"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"});
  // With a fixed author and date, the same files give the same commit.
  for (const char* role : {"AUTHOR", "COMMITTER"}) {
    for (const char* fact : {"NAME=smith", "EMAIL=smith@localhost", "DATE=2000-01-01T00:00:00Z"})
      variables.push_back(fmt::format("GIT_{}_{}", role, fact));
  }
  return run_git_with(std::move(variables), folder, std::move(arguments), deadline, input);
}

Result<std::string> users_git(const fs::path& folder, std::vector<std::string> arguments, const Deadline& deadline) {
  std::vector<std::string> variables = inherited_variables(
      {"PATH=",       "HOME=",        "USER=",        "XDG_",      "DBUS_",         "SUDO_UID=",      "GIT_CONFIG",
       "GIT_SSH",     "GIT_SSL_",     "GIT_ASKPASS=", "GH_",       "GITHUB_TOKEN=", "SSH_AUTH_SOCK=", "SSL_CERT_",
       "http_proxy=", "https_proxy=", "all_proxy=",   "no_proxy=", "HTTPS_PROXY=",  "ALL_PROXY=",     "NO_PROXY="});
  variables.emplace_back("GIT_TERMINAL_PROMPT=0");
  return run_git_with(std::move(variables), folder, std::move(arguments), deadline, {});
}

Result<std::string> find_commit(const fs::path& folder, const std::string& name, const Deadline& deadline) {
  const std::string id =
      SMITH_TRY(users_git(folder, {"rev-parse", "--verify", "--end-of-options", name + "^{commit}"}, deadline)
                    .context(fmt::format("cannot find the commit {}", name)));
  return std::string(trim(id));
}

Result<jail::SharedTree> new_private_tree(const Deadline& deadline) {
  jail::TreeFolder folder = SMITH_TRY(workspace::new_tree_folder());
  return jail::SharedTree::make_empty(std::move(folder), deadline);
}

Result<fs::path> Clones::get(const std::string& url, const std::string& commit, const Deadline& deadline) {
  const std::scoped_lock lock(mutex_);
  if (!clones_.contains(url)) {
    progress_.notice(fmt::format("Cloning {}.", url));
    jail::SharedTree made = SMITH_TRY(new_private_tree(deadline));
    SMITH_TRY(users_git(made.path(), {"clone", "--quiet", "--bare", "--template=", "--", url, "clone.git"}, deadline));
    clones_.emplace(url, std::move(made));
  }
  const fs::path clone = clones_.at(url).path() / "clone.git";
  // If this fails, the caller says that it cannot find the commit.
  if (!commit.empty() && !find_commit(clone, commit, deadline))
    ignore(users_git(clone, {"fetch", "--quiet", "--", "origin", commit}, deadline));
  return clone;
}

}  // namespace smith::own_tasks
