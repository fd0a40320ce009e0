#include "benchmarks/tasks/checkout.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "schema/json.h"
#include "workspace/view/project.h"

namespace smith::own_tasks {
namespace {

constexpr size_t kMaxSummaryBytesRead = 64 << 20;

/// The items of git's output, each of which ends with `terminator`.
std::vector<std::string> items_of(std::string_view output, char terminator) {
  const std::vector<std::string_view> items = split(output, terminator);
  return {items.begin(), items.end() - 1};
}

bool is_at(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

Result<> new_repository(const fs::path& folder, const Deadline& deadline, const char* hash = "sha1") {
  SMITH_TRY(make_folders(folder));
  SMITH_TRY(plain_git(folder, {"init", "--quiet", "--template=", "--initial-branch=main", "--object-format", hash},
                      deadline));
  return {};
}

/// Makes a repository in `target` whose one branch ends at `commit`, with the tags that lie on its way.
Result<> fetch_ancestors(const fs::path& source, const std::string& commit, const fs::path& target,
                         const Deadline& deadline) {
  constexpr size_t kSha1Digits = 40;
  SMITH_TRY(new_repository(target, deadline, commit.size() == kSha1Digits ? "sha1" : "sha256"));
  // Only the second version of the protocol lets a client ask for a commit that no branch points at.
  SMITH_TRY(plain_git(target, {"config", "protocol.version", "2"}, deadline));
  SMITH_TRY(users_git(target,
                      {"fetch", "--quiet", "--update-head-ok", "--update-shallow", "--no-write-fetch-head",
                       "--no-recurse-submodules", "--", source, commit + ":refs/heads/main"},
                      deadline));
  SMITH_TRY(plain_git(target, {"read-tree", "HEAD"}, deadline));
  return {};
}

/// The same with the commit's files, and those of each submodule that `source` has checked out.
Result<> check_out(const fs::path& source, const std::string& commit, const fs::path& target,
                   const Deadline& deadline) {
  SMITH_TRY(fetch_ancestors(source, commit, target, deadline));
  SMITH_TRY(plain_git(target, {"checkout-index", "--all"}, deadline));
  const std::string listing = SMITH_TRY(plain_git(target, {"ls-files", "--stage", "-z"}, deadline));
  for (const std::string& entry : items_of(listing, '\0')) {
    // "160000 COMMIT 0\tPATH"
    const std::string path = entry.substr(entry.find('\t') + 1);
    if (!entry.starts_with("160000 ") || !is_at(source / path / ".git")) continue;
    SMITH_TRY(check_out(source / path, std::string(split(entry, ' ')[1]), target / path, deadline).context(path));
    remove_tree(target / path / ".git");
  }
  return {};
}

/// Whether an evaluation or a grading of such tasks wrote this file. Its folder has answers, and hidden checks' output.
bool marks_results(const fs::path& file) {
  if (file.filename() != "evaluation.json" && file.filename() != "summary.json") return false;
  return member(read_json_file(file, kMaxSummaryBytesRead).value_or(Json()), "benchmark") == "tasks";
}

/// Copies the files of `source` that no .gitignore names, and those in the index of the repository in `target`.
Result<> copy_unignored(const fs::path& source, const fs::path& target, std::vector<std::string> withheld,
                        const Deadline& deadline) {
  SMITH_TRY(plain_git(target, {"config", "core.worktree", source}, deadline));
  const std::string listing = SMITH_TRY(
      plain_git(target, {"ls-files", "--cached", "--others", "--exclude-standard", "--full-name", "-z"}, deadline));
  SMITH_TRY(plain_git(target, {"config", "--unset", "core.worktree"}, deadline));
  const std::vector<std::string> paths = items_of(listing, '\0');
  std::erase_if(withheld, [&](const std::string& path) { return is_within(source, path); });
  for (const std::string& path : paths)
    if (contains(path, "/") && marks_results(source / path)) withheld.push_back((source / path).parent_path());

  for (const std::string& path : paths) {
    SMITH_TRY(deadline.check());
    const fs::path from = source / path;
    if (std::ranges::any_of(withheld, [&](const std::string& each) { return is_within(from, each); })) continue;
    // Git lists a repository inside another as one folder.
    if (std::error_code ignored; fs::is_directory(fs::symlink_status(from, ignored)) && is_at(from / ".git")) {
      SMITH_TRY(new_repository(target / path, deadline));
      SMITH_TRY(copy_unignored(from, target / path, withheld, deadline));
      remove_tree(target / path / ".git");
    } else {
      const workspace::diff::Version file = SMITH_TRY(workspace::diff::read_version(source, path, SIZE_MAX / 2));
      if (file.kind != workspace::diff::Kind::absent) SMITH_TRY(workspace::diff::write_version(target, path, file));
    }
  }
  return {};
}

/// Where a task's files come from.
struct Origin {
  fs::path top;        ///< A work tree, a bare repository or a plain folder.
  fs::path subfolder;  ///< The task's tree within it.
  std::string commit;  ///< Empty if there is no history to take.
  bool is_as_it_is = false;
};

Result<Origin> find_origin(const OwnGoal& goal, Clones& clones, const Deadline& deadline) {
  Origin origin{goal.repo};
  if (goal.has_url()) origin.top = SMITH_TRY(clones.get(goal.repo, goal.commit, deadline));
  const bool is_bare = is_at(origin.top / "HEAD") && is_at(origin.top / "objects");
  origin.is_as_it_is = !is_bare && goal.commit.empty();
  if (origin.is_as_it_is) {
    if (is_at(origin.top / ".git")) origin.commit = find_commit(origin.top, "HEAD", deadline).value_or("");
    return origin;
  }
  origin.commit = SMITH_TRY(find_commit(origin.top, goal.commit.empty() ? "HEAD" : goal.commit, deadline));
  if (const fs::path top = workspace::enclosing_work_tree(origin.top).value_or(origin.top);
      !is_bare && top != origin.top)
    origin.subfolder = std::exchange(origin.top, top).lexically_relative(top);
  return origin;
}

/// The withheld paths that the origin has or once had, from its top. The data may lie in another clone of it.
std::vector<std::string> withheld_in(const Origin& origin, const OwnGoal& goal, const Deadline& deadline) {
  std::map<fs::path, bool> has_commit{{origin.top, true}};
  std::vector<std::string> found;
  for (const fs::path path : goal.withheld) {
    const std::optional<fs::path> top =
        is_within(path, origin.top) ? origin.top : workspace::enclosing_work_tree(path.parent_path());
    if (!top || *top == path) continue;
    if (!has_commit.contains(*top))
      has_commit[*top] = !origin.commit.empty() && find_commit(*top, origin.commit, deadline).has_value();
    if (has_commit[*top]) found.push_back(path.lexically_relative(*top));
  }
  return found;
}

/// Whether some commit has one of the `withheld` paths, or a hidden file that the tree lacks, by its name or its
/// content.
Result<bool> history_holds_hidden(const fs::path& root, const OwnGoal& goal, std::vector<std::string> withheld,
                                  const Deadline& deadline) {
  const workspace::diff::Files hidden = SMITH_TRY(read_hidden_files(goal));
  std::string hidden_paths;
  for (const auto& [path, file] : hidden) {
    if (!is_at(root / path)) withheld.push_back(path);
    hidden_paths += fmt::format("{}/{}\n", goal.hidden_files, path);
  }
  if (!withheld.empty()) {
    const std::string commits = SMITH_TRY(plain_git(root, {"rev-list", "--max-count=1", "--full-history", "--stdin"},
                                                    deadline, fmt::format("HEAD\n--\n{}\n", join(withheld, "\n"))));
    if (!commits.empty()) return true;
  }
  const std::string ids =
      SMITH_TRY(plain_git(root, {"hash-object", "--no-filters", "--stdin-paths"}, deadline, hidden_paths));
  const std::string found =
      SMITH_TRY(plain_git(root, {"cat-file", "--batch-check=%(objectsize) %(objectname)"}, deadline, ids));
  const std::string present = SMITH_TRY(plain_git(root, {"ls-files", "--stage"}, deadline));
  return std::ranges::any_of(items_of(found, '\n'), [&](const std::string& line) {
    return !line.ends_with(" missing") && !line.starts_with("0 ") && !contains(present, line.substr(line.find(' ')));
  });
}

/// Makes the index list exactly the files that are there, and gives their tree's id.
Result<std::string> index_all_files(const fs::path& root, const Deadline& deadline) {
  SMITH_TRY(plain_git(root, {"add", "--all", "--force"}, deadline));
  const std::string id = SMITH_TRY(plain_git(root, {"write-tree"}, deadline));
  return std::string(trim(id));
}

/// `root` has the commit in its index.
Result<bool> may_keep_history(const fs::path& root, const OwnGoal& goal, const std::vector<std::string>& withheld,
                              const Deadline& deadline) {
  const std::string committed = SMITH_TRY(plain_git(root, {"write-tree"}, deadline));
  // Git would take no notice of the files in a submodule that has no repository of its own.
  if (is_at(root / ".gitmodules")) return false;
  const std::string tree = SMITH_TRY(index_all_files(root, deadline));
  if (tree != trim(committed)) return false;
  const bool is_telling = SMITH_TRY(history_holds_hidden(root, goal, withheld, deadline));
  return !is_telling;
}

}  // namespace

Result<Checkout> Checkout::make(const OwnGoal& goal, Clones& clones, const Deadline& deadline) {
  const Origin origin = SMITH_TRY(find_origin(goal, clones, deadline));
  jail::SharedTree store = SMITH_TRY(new_private_tree(deadline));
  Checkout made(std::move(store));
  const fs::path top = origin.subfolder.empty() ? made.root_ : made.store_.path() / "whole";
  if (origin.is_as_it_is) {
    SMITH_TRY(origin.commit.empty() ? new_repository(top, deadline)
                                    : fetch_ancestors(origin.top, origin.commit, top, deadline));
    SMITH_TRY(copy_unignored(origin.top, top, goal.withheld, deadline));
  } else {
    SMITH_TRY(check_out(origin.top, origin.commit, top, deadline));
    made.commit_ = origin.commit;
  }

  const std::vector<std::string> withheld = withheld_in(origin, goal, deadline);
  // A link on the way could lead out of the checkout.
  for (const std::string& path : withheld)
    if (workspace::diff::open_parent(top, path)) remove_tree(top / path);
  if (!origin.subfolder.empty()) {
    std::error_code error;
    const fs::path part = top / origin.subfolder;
    if (fs::canonical(part, error) == part) fs::rename(part, made.root_, error);
    if (!fs::is_directory(made.root_, error))
      return fail(Cause::input, "the commit {} has no folder {}", goal.commit, origin.subfolder.string());
    remove_tree(top);
  }

  bool keeps_history = !origin.commit.empty() && origin.subfolder.empty();
  if (keeps_history) keeps_history = SMITH_TRY(may_keep_history(made.root_, goal, withheld, deadline));
  if (!keeps_history) {
    remove_tree(made.root_ / ".git");
    SMITH_TRY(new_repository(made.root_, deadline));
  }
  made.tree_id_ = SMITH_TRY(index_all_files(made.root_, deadline));
  if (!keeps_history)
    SMITH_TRY(plain_git(made.root_, {"commit", "--quiet", "--allow-empty", "--message", "Start"}, deadline));
  return made;
}

}  // namespace smith::own_tasks
