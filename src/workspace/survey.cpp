#include "workspace/survey.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/environment.h"
#include "workspace/diff/candidates.h"
#include "workspace/diff/version.h"
#include "workspace/toolchain_rows.h"

namespace smith::workspace {
namespace {

constexpr int kMaxTreeDepth = 200;

class Surveyor {
 public:
  Surveyor(const fs::path& root, const Secrets& secrets, const Deadline& deadline)
      : root_(root), secrets_(secrets), deadline_(deadline) {
    // Our keys and other runs lie in the tree if it is the user's home, or if SMITH_HOME says so.
    for (const fs::path& ours : {config_folder(), cache_folder(), state_folder()}) {
      std::error_code error;
      ours_.push_back(fs::weakly_canonical(ours, error).lexically_relative(root));
    }
  }

  Result<> visit(const std::string& folder, int depth) {
    SMITH_TRY(deadline_.check());
    if (depth > kMaxTreeDepth) return fail(Cause::input, "the repository is over {} folders deep", kMaxTreeDepth);
    const Result<std::vector<diff::Entry>> entries = diff::list_folder(root_ / folder);
    if (!entries && folder.empty()) return fail(Cause::input, "{}", entries.error().message);
    // What we cannot search may still hold a file that can be opened by name.
    if (!entries) {
      hide(folder);
      return {};
    }
    note_owner(folder);

    const auto has = [&](std::string_view name) { return std::ranges::count(*entries, name, &diff::Entry::name) > 0; };
    if (!folder.empty() && has("HEAD") && has("objects") && has("config")) add_bare_repository(folder, *entries);
    if (!folder.empty() && diff::is_build_folder(has)) survey.builds.push_back(folder);
    const bool is_environment = !folder.empty() && has("pyvenv.cfg");
    for (const diff::Entry& entry : *entries) {
      const std::string path = diff::below(folder, entry.name);
      if (std::error_code error; entry.name == ".gitignore" && fs::is_fifo(root_ / path, error)) {
        return fail(Cause::input, "{} is a FIFO, on which git would wait for ever", (root_ / path).string());
      }
      if (is_manifest(entry.name)) survey.manifests.insert(entry.name);
      if (entry.name == ".git") {
        add_repository(folder);
      } else if (secrets_.hides(root_, path, entry.is_folder) || std::ranges::count(ours_, path) > 0) {
        hide(path);
      } else if (entry.is_folder && is_environment && (entry.name == "bin" || entry.name.starts_with("lib"))) {
        survey.installed.push_back(path);
      } else if (entry.is_folder) {
        SMITH_TRY(visit(path, depth + 1));
      }
    }
    return {};
  }

  Survey survey;

 private:
  void hide(const std::string& path) {
    survey.secrets.push_back(path);
    // The secret behind `.env -> config/production` is the file that the link names.
    std::error_code error;
    const fs::path target = fs::canonical(root_ / path, error);
    if (!error && target != root_ / path && is_within(target, root_) && fs::is_regular_file(target, error)) {
      survey.secrets.push_back(target.lexically_relative(root_));
    }
  }

  void note_owner(const std::string& folder) {
    struct stat status{};
    if (survey.foreign || ::lstat((root_ / folder).c_str(), &status) != 0) return;
    if (status.st_uid != ::geteuid() || status.st_gid != ::getegid()) survey.foreign = folder;
  }

  void add_repository(const std::string& folder) {
    const std::string entry = diff::below(folder, ".git");
    survey.git_entries.push_back(entry);
    const std::optional<GitFolder> git = find_git_folder(root_, folder.empty() ? root_ : root_ / folder);
    if (!git) return;
    survey.repositories[folder] = *git;
    for (auto& [name, bytes] : stand_in_for(*git)) survey.added[diff::below(entry, name)] = std::move(bytes);
  }

  /// A mirror or a test's fixture. These are the files in which git writes addresses.
  void add_bare_repository(const std::string& folder, const std::vector<diff::Entry>& entries) {
    for (const diff::Entry& entry : entries) {
      const std::string path = diff::below(folder, entry.name);
      const bool names_remote = entry.name == "config" && read_plain(root_, path).find("url") != std::string::npos;
      if (names_remote || entry.name == "FETCH_HEAD" || entry.name == "logs") survey.secrets.push_back(path);
    }
  }

  const fs::path& root_;
  const Secrets& secrets_;
  const Deadline& deadline_;
  std::vector<std::string> ours_;
};

}  // namespace

Result<Survey> survey_tree(const fs::path& root, const Secrets& secrets, const Deadline& deadline) {
  Surveyor surveyor(root, secrets, deadline);
  SMITH_TRY(surveyor.visit("", 0));
  std::vector<std::string>& hidden = surveyor.survey.secrets;
  std::ranges::sort(hidden);
  hidden.erase(std::unique(hidden.begin(), hidden.end()), hidden.end());
  return std::move(surveyor.survey);
}

}  // namespace smith::workspace
