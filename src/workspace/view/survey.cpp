#include "workspace/view/survey.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "workspace/diff/candidates.h"
#include "workspace/diff/version.h"
#include "workspace/snapshot/tree_scan.h"
#include "workspace/toolchains/toolchain_rows.h"
#include "workspace/toolchains/user_places.h"

namespace smith::workspace {
namespace {

constexpr int kMaxTreeDepth = 200;

class Surveyor {
 public:
  Surveyor(TreeScan& tree, const Secrets& secrets, const Deadline& deadline)
      : tree_(tree), root_(tree.root()), secrets_(secrets), deadline_(deadline) {
    // Our keys and other runs lie in the tree if it is the user's home, or if SMITH_HOME says so.
    for (const fs::path& ours : {config_folder(), cache_folder(), state_folder()}) {
      std::error_code error;
      ours_.push_back(fs::weakly_canonical(ours, error).lexically_relative(root_));
    }
    for (const fs::path file : secrets.private_files()) {
      std::error_code error;
      if (!fs::is_regular_file(file, error)) continue;
      // The name that was given may be a link, or lead through one.
      private_.insert((fs::canonical(file.parent_path(), error) / file.filename()).lexically_relative(root_));
      private_.insert(fs::canonical(file, error).lexically_relative(root_));
      if (fs::hard_link_count(file, error) > 1) hard_linked_.push_back(file);
    }
  }

  Result<> visit(const std::string& folder, int depth) {
    SMITH_TRY(deadline_.check());
    if (depth > kMaxTreeDepth) return fail(Cause::input, "the repository is over {} folders deep", kMaxTreeDepth);
    const Result<std::vector<diff::Entry>> entries = list(folder);
    if (!entries && folder.empty()) return fail(Cause::input, "{}", entries.error().message);
    // A folder that cannot be listed may still hold a file that can be opened by name.
    if (!entries) {
      hide(folder);
      return {};
    }
    note_owner(folder);

    const auto has = [&](std::string_view name) { return std::ranges::count(*entries, name, &diff::Entry::name) > 0; };
    if (has("HEAD") && has("objects") && (has("config") || has("refs"))) add_bare_repository(folder, *entries);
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
      } else if (secrets_.hides(root_, path, entry.is_folder) || is_private(path)) {
        hide(path);
      } else if (entry.is_folder && is_environment && (entry.name == "bin" || entry.name.starts_with("lib"))) {
        survey.installed.push_back(path);
        SMITH_TRY(visit_installed(path, depth + 1));
      } else if (entry.is_folder) {
        SMITH_TRY(visit(path, depth + 1));
      }
    }
    return {};
  }

  Survey survey;

 private:
  Result<std::vector<diff::Entry>> list(const std::string& folder) {
    const ScannedFolder* scanned = tree_.known(folder);
    if (scanned == nullptr) return diff::list_folder(root_ / folder);
    std::vector<diff::Entry> entries;
    entries.reserve(scanned->entries.size());
    for (const ScannedEntry& entry : scanned->entries) entries.push_back({entry.name, entry.is_folder()});
    return entries;
  }

  /// Packages come with keys and certificates that are public, and that their code may need. So here the built-in
  /// rules hide only what no package installed.
  Result<> visit_installed(const std::string& folder, int depth) {
    SMITH_TRY(deadline_.check());
    if (depth > kMaxTreeDepth) return fail(Cause::input, "the repository is over {} folders deep", kMaxTreeDepth);
    for (const diff::Entry& entry : diff::list_folder(root_ / folder).value_or(std::vector<diff::Entry>())) {
      const std::string path = diff::below(folder, entry.name);
      const bool is_secret =
          secrets_.hides(root_, path, entry.is_folder) && (secrets_.is_told_to_hide(path) || !is_of_package(path));
      if (is_secret || is_private(path)) {
        hide(path);
      } else if (entry.is_folder) {
        SMITH_TRY(visit_installed(path, depth + 1));
      }
    }
    return {};
  }

  /// Whether the RECORD of an installed package lists `path`, or a file below it.
  bool is_of_package(const std::string& path) {
    constexpr std::string_view kPackages = "/site-packages/";
    const size_t at = path.find(kPackages);
    if (at == std::string::npos) return false;
    const std::string packages = path.substr(0, at + kPackages.size());
    const auto [records, is_new] = records_.try_emplace(packages);
    if (is_new) {
      for (const fs::path& file : matches_in(root_ / packages, "*.dist-info/RECORD")) {
        records->second += "\n" + read_plain(root_, file.lexically_relative(root_));
      }
    }
    const std::string line = "\n" + path.substr(packages.size());
    return contains(records->second, line + ",") || contains(records->second, line + "/");
  }

  [[nodiscard]] bool is_private(const std::string& path) const {
    if (std::ranges::count(ours_, path) > 0) return true;
    const auto is_same_file = [&](const fs::path& file) {
      std::error_code error;
      return fs::equivalent(file, root_ / path, error);
    };
    return (private_.contains(path) || std::ranges::any_of(hard_linked_, is_same_file)) &&
           !secrets_.is_told_to_reveal(path);
  }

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
    const ScannedFolder* scanned = tree_.known(folder);
    if (scanned != nullptr) status = scanned->status;
    if (survey.foreign || (scanned == nullptr && ::lstat((root_ / folder).c_str(), &status) != 0)) return;
    if (status.st_uid != ::geteuid() || status.st_gid != ::getegid()) survey.foreign = folder;
  }

  void add_repository(const std::string& folder) {
    const std::string entry = diff::below(folder, ".git");
    survey.git_entries.push_back(entry);
    std::optional<GitFolder> git = find_git_folder(root_, folder.empty() ? root_ : root_ / folder);
    if (!git) return;
    git = with_alternates(std::move(*git));
    survey.repositories[folder] = *git;
    // Objects that are borrowed from elsewhere in the tree hold the history's secrets too.
    for (const fs::path& lender : git->alternates) {
      const fs::path path = lender.lexically_relative(root_);
      if (lender == root_ || !is_within(lender, root_) || secrets_.is_told_to_reveal(path)) continue;
      if (std::ranges::find(path, fs::path(".git")) == path.end()) survey.secrets.push_back(path);
    }
    for (auto& [name, bytes] : stand_in_for(*git)) survey.added[diff::below(entry, name)] = std::move(bytes);
  }

  /// A mirror or a test's fixture. These are the files in which git writes addresses.
  void add_bare_repository(const std::string& folder, const std::vector<diff::Entry>& entries) {
    survey.bare_repositories.push_back(folder);
    for (const diff::Entry& entry : entries) {
      const std::string path = diff::below(folder, entry.name);
      const bool names_remote = entry.name == "config" && read_plain(root_, path).find("url") != std::string::npos;
      if (names_remote || entry.name == "FETCH_HEAD" || entry.name == "logs") survey.secrets.push_back(path);
    }
  }

  TreeScan& tree_;
  const fs::path& root_;
  const Secrets& secrets_;
  const Deadline& deadline_;
  std::vector<std::string> ours_;
  std::set<std::string> private_;
  std::vector<fs::path> hard_linked_;           ///< The private files that have other names.
  std::map<std::string, std::string> records_;  ///< The text of all RECORD files, for each folder of packages.
};

}  // namespace

Result<Survey> survey_tree(const fs::path& root, const Secrets& secrets, const Deadline& deadline) {
  TreeScan unread(root);
  return survey_tree(unread, secrets, deadline);
}

Result<Survey> survey_tree(TreeScan& tree, const Secrets& secrets, const Deadline& deadline) {
  Surveyor surveyor(tree, secrets, deadline);
  SMITH_TRY(surveyor.visit("", 0));
  std::vector<std::string>& hidden = surveyor.survey.secrets;
  std::ranges::sort(hidden);
  hidden.erase(std::unique(hidden.begin(), hidden.end()), hidden.end());
  return std::move(surveyor.survey);
}

}  // namespace smith::workspace
