#include "workspace/updates/updates.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <mutex>

#include "base/text.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/undone.h"
#include "workspace/secrets/object_links.h"
#include "workspace/snapshot/conversions.h"
#include "workspace/snapshot/copy.h"
#include "workspace/snapshot/tree_scan.h"
#include "workspace/view/project_state.h"

namespace smith::workspace {
namespace {

constexpr int64_t kMaxEditedBytes = 256 << 20;
constexpr size_t kMaxStandInBytes = 1 << 30;
constexpr const char* kAlternates = "objects/info/alternates";

Secrets secrets_of(const Options& options) { return {options.hide, options.reveal, options.private_files}; }

std::string print_repositories(const ProjectState& project) {
  std::string print;
  const auto add = [&](const GitFolder& git) {
    for (const auto& [name, bytes] : stand_in_for(git)) print += name + diff::hash_of(bytes);
  };
  for (const auto& [work_tree, git] : project.survey.repositories) add(git);
  if (project.outer_repository) add(*project.outer_repository);
  return print;
}

std::string describe_head(const ProjectState& project) {
  constexpr std::string_view kOnBranch = "ref: refs/heads/";
  const auto top = project.survey.repositories.find("");
  if (top == project.survey.repositories.end()) return {};
  const std::string head = read_plain(top->second.own, "HEAD");
  const std::string commit = head_commit(top->second).substr(0, 8);
  if (commit.empty()) return {};
  if (!head.starts_with(kOnBranch)) return "the commit " + commit;
  return fmt::format("the branch {} at {}", valid_utf8(trim(head.substr(kOnBranch.size()))), commit);
}

/// Moves a file or a link from one tree to the same path in another.
Result<> move_entry(const fs::path& from, const fs::path& tree, const std::string& path) {
  diff::clear_way(tree, path);
  SMITH_TRY(make_folders((tree / path).parent_path()));
  if (::rename(from.c_str(), (tree / path).c_str()) != 0) return fail_errno("cannot keep {}", path);
  return {};
}

bool has_leaf(const fs::path& tree, const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::symlink_status(tree / path, error);
  return diff::open_parent(tree, path) && (fs::is_regular_file(status) || fs::is_symlink(status));
}

}  // namespace

Result<diff::Version> TreeEdits::read(const std::string& path) const {
  return diff::read_version(copies.path(), path, kMaxEditedBytes);
}

void Updates::note_repositories() {
  git_print_ = print_repositories(project_);
  note_head();
}

void Updates::note_head() { head_ = describe_head(project_); }

Result<> Updates::note_files(TreeScan& tree, const LargeParts& large, bool is_for_copies, const Deadline& deadline) {
  large_ = large;
  is_for_copies_ = is_for_copies;
  masked_.insert(project_.survey.secrets.begin(), project_.survey.secrets.end());
  stamps_ = SMITH_TRY(stamp_files(tree, skipped(), large_, deadline));
  return {};
}

void Updates::skip(const fs::path& folder) {
  std::error_code error;
  const std::string path = fs::weakly_canonical(folder, error).lexically_relative(project_.options.root);
  skipped_.insert(path);
  std::erase_if(stamps_, [&](const auto& stamp) { return stamp.first.starts_with(path + "/"); });
}

std::set<std::string> Updates::skipped() const {
  const Survey& survey = project_.survey;
  std::set<std::string> paths = skipped_;
  paths.insert(survey.secrets.begin(), survey.secrets.end());
  paths.insert(survey.builds.begin(), survey.builds.end());
  if (is_for_copies_) paths.insert(survey.installed.begin(), survey.installed.end());
  return paths;
}

std::vector<std::string> Updates::suspects(const FileStamps& now) const {
  std::vector<std::string> paths;
  for (const auto& [path, stamp] : now) {
    if (const auto old = stamps_.find(path); old == stamps_.end() || !stamp.is_as(old->second)) paths.push_back(path);
  }
  for (const auto& [path, stamp] : stamps_) {
    if (!now.contains(path)) paths.push_back(path);
  }
  return paths;
}

void Updates::hide(const std::vector<std::string>& secrets) {
  std::set<std::string> all(project_.survey.secrets.begin(), project_.survey.secrets.end());
  all.insert(secrets.begin(), secrets.end());
  project_.survey.secrets.assign(all.begin(), all.end());
}

std::set<std::string> Updates::unmasked_files(const std::vector<std::string>& secrets) const {
  std::set<std::string> paths;
  const fs::path& root = project_.options.root;
  const std::set<std::string> large(large_.folders.begin(), large_.folders.end());
  for (const std::string& secret : secrets) {
    if (!lies_among(secret, large) || lies_among(secret, masked_)) continue;
    paths.insert(secret);
    std::error_code error;
    if (fs::is_directory(fs::symlink_status(root / secret, error))) {
      for (fs::recursive_directory_iterator file(root / secret, error), end; file != end; file.increment(error))
        paths.insert(file->path().lexically_relative(root));
    }
  }
  return paths;
}

Result<std::set<std::string>> Updates::find_unmasked_secrets(const Deadline& deadline) {
  // Attempts that run side by side share one project.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (large_.folders.empty()) return unmasked_;
  const fs::path& root = project_.options.root;
  const Secrets secrets = secrets_of(project_.options);
  const bool has_changed = SMITH_TRY(watch_.has_changed(root, large_.folders, masked_, secrets, deadline));
  if (!has_changed) return unmasked_;
  const Survey survey = SMITH_TRY(survey_tree(root, secrets, deadline));
  watch_.note_search();
  unmasked_ = unmasked_files(survey.secrets);
  // A workspace shows these as the snapshot has them.
  for (const std::string& path : large_.project_files) unmasked_.erase(path);
  return unmasked_;
}

Result<TreeEdits> Updates::find_edits(const Deadline& deadline) {
  const fs::path& root = project_.options.root;
  TempFolder copies = SMITH_TRY(TempFolder::make(project_.store.path()));
  TreeEdits edits{.copies = std::move(copies), .git_print = print_repositories(project_)};
  TreeScan tree(root);
  edits.stamps = SMITH_TRY(stamp_files(tree, skipped(), large_, deadline));
  const std::vector<std::string> paths = suspects(edits.stamps);
  if (paths.empty() && edits.git_print == git_print_ && large_.folders.empty()) return edits;

  const Survey survey = SMITH_TRY(survey_tree(tree, secrets_of(project_.options), deadline));
  hide(survey.secrets);
  edits.secrets = unmasked_files(survey.secrets);
  std::erase_if(edits.secrets, [&](const std::string& path) { return revisions_.contains(path); });
  project_.survey.manifests.insert(survey.manifests.begin(), survey.manifests.end());
  std::vector<std::string>& builds = project_.survey.builds;
  for (const std::string& folder : survey.builds) {
    if (std::ranges::count(builds, folder) == 0) builds.push_back(folder);
  }
  // The objects of a bare repository are among the tree's files, and may hold a secret.
  const std::set<std::string> bare(survey.bare_repositories.begin(), survey.bare_repositories.end());
  if (edits.git_print != git_print_ || std::ranges::any_of(paths, [&](auto& path) { return lies_among(path, bare); }))
    SMITH_TRY(find_git_edits(survey, edits, deadline));

  std::set<std::string> left_out = skipped();
  if (is_for_copies_) left_out.insert(survey.installed.begin(), survey.installed.end());
  for (const std::string& path : paths) {
    if (!lies_among(path, left_out)) SMITH_TRY(copy_if_edited(path, survey, edits, deadline).context(path));
  }
  return edits;
}

Result<> Updates::copy_if_edited(const std::string& path, const Survey& survey, TreeEdits& edits,
                                 const Deadline& deadline) {
  const fs::path& copies = edits.copies.path();
  if (const auto stamp = edits.stamps.find(path); stamp != edits.stamps.end()) {
    if (stamp->second.size > kMaxEditedBytes) {
      const auto old = stamps_.find(path);
      if (old == stamps_.end() || old->second.modified_ns != stamp->second.modified_ns) edits.too_large.push_back(path);
      return {};
    }
    SMITH_TRY(make_folders((copies / path).parent_path()));
    SMITH_TRY(copy_entry(project_.options.root / path, copies / path, deadline));
    // The copy is judged, since the file may have changed after the survey.
    const auto holds_it = [&](const std::string& installed) { return is_within(path, installed); };
    if (std::ranges::none_of(survey.installed, holds_it) && secrets_of(project_.options).hides(copies, path, false)) {
      hide({path});
      return {};
    }
  }
  const Result<diff::Version> now = edits.read(path);
  if (!now || diff::read_version(tree_of(path), path, kMaxEditedBytes) != *now) edits.paths.insert(path);
  return {};
}

Result<> Updates::find_git_edits(Survey survey, TreeEdits& edits, const Deadline& deadline) {
  const TempFolder objects = SMITH_TRY(TempFolder::make(project_.store.path()));
  SMITH_TRY(filter_objects(survey, secrets_of(project_.options), project_.options, objects.path(), deadline));
  SMITH_TRY(add_conversion_settings(survey, deadline));
  hide(survey.secrets);
  for (const auto& [work_tree, git] : project_.survey.repositories)
    SMITH_TRY(copy_stand_in(diff::below(work_tree, ".git/"), survey, edits));
  edits.git = std::move(survey);
  return {};
}

// The folder of objects that the first stand-in borrows is mounted in running jails. So it stays as it is, and the
// objects that it lacks go into the stand-in's own folder.
Result<> Updates::copy_stand_in(const std::string& entry, const Survey& survey, TreeEdits& edits) const {
  const fs::path snapshot = project_.store.path() / diff::kSnapshot;
  const fs::path old_objects(trim(read_plain(snapshot, entry + kAlternates)));
  if (old_objects.empty() || !survey.added.contains(entry + kAlternates)) return {};
  const fs::path new_objects(trim(survey.added.at(entry + kAlternates)));
  std::vector<std::string> lacking;
  std::error_code error;
  for (fs::recursive_directory_iterator file(new_objects, error), end; !error && file != end; file.increment(error)) {
    const std::string name = file->path().lexically_relative(new_objects);
    if (has_leaf(new_objects, name) && !has_leaf(old_objects, name)) lacking.push_back(name);
  }
  for (const std::string& name : lacking) {
    const std::string path = fmt::format("{}objects/{}", entry, name);
    if (revisions_.contains(path)) continue;
    SMITH_TRY(move_entry(new_objects / name, edits.copies.path(), path));
    edits.git_paths.insert(path);
  }

  for (const auto& [path, bytes] : project_.survey.added) {
    if (path.starts_with(entry) && !survey.added.contains(path)) edits.git_paths.insert(path);
  }
  for (auto [path, bytes] : survey.added) {
    if (!path.starts_with(entry) || path == entry + kAlternates) continue;
    // The snapshot's settings also have the stand-ins for filters.
    if (path == entry + "config") bytes.insert(0, read_plain(snapshot, path, kMaxStandInBytes));
    // A commit of the model's on that branch has left a loose ref, which would override the user's packed one.
    if (const std::string_view head = trim(bytes); path == entry + "HEAD" && head.starts_with("ref: refs/heads/") &&
                                                   diff::is_patchable(head.substr(head.find(' ') + 1)))
      edits.git_paths.insert(entry + std::string(head.substr(head.find(' ') + 1)));
    SMITH_TRY(diff::write_version(edits.copies.path(), path, {diff::Kind::file, std::move(bytes)}));
    edits.git_paths.insert(path);
  }
  return {};
}

Result<> Updates::accept(const TreeEdits& edits) {
  const fs::path updates = project_.store.path() / diff::kUpdates;
  std::set<std::string> paths = edits.paths;
  paths.insert(edits.git_paths.begin(), edits.git_paths.end());
  paths.insert(edits.secrets.begin(), edits.secrets.end());
  if (!paths.empty()) {
    SMITH_TRY(make_folders(updates));
    ++revision_;
    for (const std::string& path : paths) {
      SMITH_TRY(has_leaf(edits.copies.path(), path) ? move_entry(edits.copies.path() / path, updates, path)
                                                    : diff::write_version(updates, path, {}));
      revisions_[path] = revision_;
    }
    SMITH_TRY(save_list());
  }
  if (edits.git) {
    project_.survey.added = edits.git->added;
    project_.survey.git_operation = edits.git->git_operation;
    SMITH_TRY(project_.save_git_state());
    note_head();
  }
  stamps_ = edits.stamps;
  git_print_ = edits.git_print;
  return {};
}

void Updates::touch(const std::vector<std::string>& paths) const {
  const fs::path updates = project_.store.path() / diff::kUpdates;
  for (const std::string& path : paths) {
    if (const Fd folder = diff::open_parent(updates, path))
      ::utimensat(folder.get(), fs::path(path).filename().c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
  }
}

Result<> Updates::set(const diff::Files& files) {
  const fs::path updates = project_.store.path() / diff::kUpdates;
  const std::set<std::string> hidden(project_.survey.secrets.begin(), project_.survey.secrets.end());
  const int64_t next = revision_ + 1;
  for (const auto& [path, version] : files) {
    if (!diff::is_patchable(path) || lies_among(path, hidden) || read(path) == version) continue;
    SMITH_TRY(make_folders(updates));
    if (version.kind != diff::Kind::absent) diff::clear_way(updates, path);
    SMITH_TRY(diff::write_version(updates, path, version));
    revisions_[path] = revision_ = next;
    stamps_[path] = stamp_file(project_.options.root, path).value_or(FileStamp());
    stamps_[path].changed_ns = 0;
  }
  return revision_ == next ? save_list() : Result<>();
}

Result<> Updates::note_before_applied(const diff::Files& files) const {
  const fs::path folder = project_.store.path() / diff::kBeforeApplied;
  remove_tree(folder);
  SMITH_TRY(make_folders(folder));
  SMITH_TRY(diff::write_files(folder, files));
  std::set<std::string> paths;
  for (const auto& [path, version] : files) paths.insert(path);
  return diff::write_path_list(project_.store.path() / diff::kAppliedPaths, paths);
}

Result<> Updates::save_list() const {
  return diff::write_path_list(project_.store.path() / diff::kUpdatedPaths, paths_since(0));
}

Result<diff::Version> Updates::read(const std::string& path) const {
  return diff::read_version(tree_of(path), path, kMaxEditedBytes);
}

fs::path Updates::tree_of(const std::string& path) const {
  return project_.store.path() / (revisions_.contains(path) ? diff::kUpdates : diff::kSnapshot);
}

std::set<std::string> Updates::paths_since(int64_t revision) const {
  std::set<std::string> paths;
  for (const auto& [path, updated] : revisions_) {
    if (updated > revision) paths.insert(paths.end(), path);
  }
  return paths;
}

}  // namespace smith::workspace
