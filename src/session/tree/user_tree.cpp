#include "session/tree/user_tree.h"

#include <algorithm>
#include <charconv>

#include "base/private_files.h"
#include "session/stored_run.h"
#include "workspace/apply/merge.h"

namespace smith::session {
namespace {

using workspace::diff::decode_path;
using workspace::diff::Files;
using workspace::diff::Version;

/// For reading the tree's files while the model waits.
constexpr Seconds kQuickStampTime{0.02};

template <class Paths>
std::vector<std::string> encoded_paths(const Paths& paths) {
  std::vector<std::string> encoded;
  for (const std::string& path : paths) encoded.push_back(workspace::diff::encode_path(path));
  return encoded;
}

}  // namespace

UserTree::UserTree(TreeAccess access, const fs::path& run_folder)
    : access_(std::move(access)),
      run_folder_(run_folder),
      bases_(run_folder, access_.project->root()),
      stamps_(run_folder / PatchBases::kFolderName) {
  updates().skip(run_folder);
  if (stamps_.exists()) before_start_ = stamps_.changed_in(updates());
}

Result<> UserTree::keep_base_of_patch() {
  if (saved().patch.empty() || saved().patch == kept_patch_) return {};
  SMITH_TRY(bases_.keep(saved(), updates()));
  if (!stamps_.exists()) SMITH_TRY(stamps_.save(updates(), Deadline::after(kQuickStampTime)));
  kept_patch_ = saved().patch;
  return {};
}

Result<> UserTree::finish_writing(const Deadline& deadline) {
  if (!unwritten_) return {};
  SMITH_TRY(access_.workspace->catch_up(unwritten_->revision, deadline).context("taking in your edits"));
  SMITH_TRY(access_.workspace->write_files(unwritten_->files, deadline).context("taking in your edits"));
  unwritten_.reset();
  return {};
}

Result<Files> UserTree::read_pending(const workspace::diff::Changes& changes, const Deadline& deadline) const {
  std::vector<std::string> paths;
  for (const workspace::diff::ChangedFile& file : changes.files) paths.push_back(decode_path(file.path));
  return paths.empty() ? Files() : access_.workspace->read_files(paths, deadline);
}

Result<UserTree::Plan> UserTree::plan_merge(const workspace::TreeEdits& edits, const Deadline& deadline) {
  Plan plan;
  if (edits.paths.empty() && !bases_.has_mark()) return plan;
  const workspace::diff::Changes changes = SMITH_TRY(access_.find_changes(deadline));
  const Files pending = SMITH_TRY(read_pending(changes, deadline));
  // All that the tree then has on top of the patch is the user's edit, even in the patch's own lines.
  const bool was_applied = bases_.is_marked(changes.patch);
  for (const auto& [path, present] : pending) {
    const bool is_edited = edits.paths.contains(path);
    if (!is_edited && !was_applied) continue;
    const Version users = SMITH_TRY(is_edited ? edits.read(path) : updates().read(path));
    Unmerged sides{present, present};
    if (!was_applied) sides.base = SMITH_TRY(updates().read(path));
    // The user may be getting out of an earlier conflict's way, so that merge is done again.
    if (const auto old = unmerged_.find(path); old != unmerged_.end() && old->second.marked == present && !was_applied)
      sides = old->second;
    const bool is_clean = SMITH_TRY(plan.merge.add(path, sides.base, sides.ours, users, deadline));
    sides.marked = plan.merge.files.at(path);
    if (!is_clean) unmerged_[path] = sides;
    if (is_clean && sides.marked == users && sides.ours == present) plan.applied.insert(path);
    if (users == present) plan.identical.insert(path);
  }
  for (const std::string& edited : edits.paths) {
    if (!edits.stamps.contains(edited)) continue;
    for (const auto& [path, present] : pending) plan.merge.make_room(path, present, edited);
  }
  SMITH_TRY(plan_merge_outside_patch(edits, changes, plan, deadline));
  return plan;
}

// Most such files are build products, which git's markers would break. So in a conflict the workspace gets the user's
// version, and the model's is kept in the run's folder.
Result<> UserTree::plan_merge_outside_patch(const workspace::TreeEdits& edits, const workspace::diff::Changes& changes,
                                            Plan& plan, const Deadline& deadline) const {
  std::vector<std::string> paths;
  for (const std::vector<std::string>* names : {&changes.ignored, &changes.ignored_deleted, &changes.left_out}) {
    for (const std::string& name : *names) {
      if (std::string path = decode_path(name); edits.paths.contains(path)) paths.push_back(std::move(path));
    }
  }
  if (paths.empty()) return {};
  const Files all = access_.workspace->read_files(paths, deadline).value_or(Files());
  for (const std::string& path : paths) {
    // One file that is too large to read fails them all.
    const Files read = all.empty() ? access_.workspace->read_files({path}, deadline).value_or(Files()) : Files();
    SMITH_TRY(deadline.check());
    const Files& ours = all.empty() ? read : all;
    const Result<Version> base = updates().read(path);
    const Result<Version> users = edits.read(path);
    workspace::Merged merged{false};
    if (ours.contains(path) && base && users)
      merged = SMITH_TRY(workspace::merge_versions(*base, ours.at(path), *users, deadline));
    if (merged.is_clean) {
      if (merged.version != *users) plan.merge.files[path] = std::move(*merged.version);
      continue;
    }
    plan.replaced.insert(path);
    if (!ours.contains(path)) continue;
    SMITH_TRY(make_private_folders(run_folder_ / kReplacedFolder));
    SMITH_TRY(workspace::diff::write_files(run_folder_ / kReplacedFolder, {{path, ours.at(path)}}));
  }
  return {};
}

Result<TakenIn> UserTree::take_in(OnConflict on_conflict, const std::function<Result<>()>& before_moving,
                                  const Deadline& deadline) {
  SMITH_TRY(finish_writing(deadline));
  workspace::remove_staging(project().root(), saved().patch, deadline);
  const workspace::TreeEdits edits = SMITH_TRY(updates().find_edits(deadline).context("reading your tree"));
  if (before_moving && (!edits.paths.empty() || bases_.has_mark())) SMITH_TRY(before_moving());
  const std::map<std::string, Unmerged> unmerged = unmerged_;
  Plan plan = SMITH_TRY(plan_merge(edits, deadline));
  TakenIn changed{.conflicts = encoded_paths(plan.merge.conflicts)};
  if (!changed.conflicts.empty() && on_conflict == OnConflict::change_nothing) {
    unmerged_ = unmerged;
    return changed;
  }

  std::set<std::string> paths = edits.paths;
  const std::string old_head = before_start_ ? stamps_.head() : updates().head();
  if (before_start_) paths.insert(before_start_->begin(), before_start_->end());
  paths.insert(plan.applied.begin(), plan.applied.end());
  for (const std::string& path : plan.identical) paths.erase(path);

  unwritten_ = {revision(), std::move(plan.merge.files)};
  SMITH_TRY(updates().accept(edits));
  // An interruption now would lose the news, though the base has moved.
  const Deadline unhurried = Deadline::after(Seconds(300));
  const std::vector<std::string> unignored =
      access_.workspace->unignored(paths, unhurried).value_or(std::vector(paths.begin(), paths.end()));
  updates().touch(unignored);
  are_stamps_stale_ = are_stamps_stale_ || before_start_ || edits.git || !edits.paths.empty();
  before_start_.reset();
  rewound_.clear();
  kept_patch_.clear();
  if (!edits.paths.empty()) access_.on_base_moved(unignored.empty() && plan.applied.empty());
  SMITH_TRY(finish_writing(unhurried));

  changed.files = encoded_paths(unignored);
  changed.applied = encoded_paths(plan.applied);
  changed.replaced = encoded_paths(plan.replaced);
  changed.too_large = encoded_paths(edits.too_large);
  if (updates().head() != old_head) changed.head = updates().head();
  return changed;
}

Result<> UserTree::finish_taking_in() {
  SMITH_TRY(bases_.mark_applied(""));
  if (stamps_.exists() && !are_stamps_stale_) return {};
  SMITH_TRY(stamps_.save(updates(), Deadline::after(kQuickStampTime)));
  are_stamps_stale_ = false;
  return {};
}

Result<> UserTree::complete_stamps(const Deadline& patience) {
  return stamps_.lacks_fingerprints() && !are_stamps_stale_ && rewound_.empty() ? stamps_.save(updates(), patience)
                                                                                : Result<>();
}

Result<> UserTree::apply(const workspace::Edit& edit, const std::string& patch, const Deadline& deadline) {
  const workspace::Applied applied =
      SMITH_TRY(workspace::apply_to_tree(project().root(), edit, patch, bases_.originals(), deadline));
  if (!applied.skipped.empty()) return workspace::changed_since_run(applied.skipped);
  if (edit.after.size() == saved().files.size()) ignore(bases_.mark_applied(patch));
  are_stamps_stale_ = true;
  access_.on_base_moved(false);
  return updates().set(edit.after);
}

Result<> UserTree::note_applied_files(const std::map<std::string, std::string>& patch_files) {
  if (patch_files == noted_applied_) return {};
  std::set<std::string> patches;
  for (const auto& [path, file] : patch_files) patches.insert(file);
  Files before;
  for (const std::string& file : patches) {
    const std::string patch = SMITH_TRY(read_saved_patch(run_folder_, file));
    for (const auto& each : bases_.files_of(patch).value_or(std::vector<workspace::diff::ChangedFile>())) {
      if (const auto found = patch_files.find(each.path); found != patch_files.end() && found->second == file)
        before.merge(bases_.read({each}).value_or(Files()));
    }
  }
  SMITH_TRY(updates().note_before_applied(before));
  noted_applied_ = patch_files;
  return {};
}

void UserTree::note_own_commit() {
  updates().note_head();
  are_stamps_stale_ = true;
}

Result<> UserTree::set_base(const Files& files, const Deadline& deadline) {
  const int64_t before = revision();
  SMITH_TRY(updates().set(files));
  if (revision() != before) access_.on_base_moved(false);
  return access_.workspace->catch_up(before, deadline);
}

Result<> UserTree::rewind_to(const std::string& file, const Deadline& deadline) {
  int number = 1;
  const std::string name = fs::path(file).filename();
  std::from_chars(name.data(), name.data() + name.size(), number);
  std::map<std::string, workspace::diff::ChangedFile> earliest;
  for (;; ++number) {
    if (!files_of_patch_.contains(number)) {
      const Result<std::string> patch = read_saved_patch(run_folder_, fmt::format("patches/{}.diff", number));
      if (!patch) break;
      files_of_patch_[number] = bases_.files_of(*patch).value_or(std::vector<workspace::diff::ChangedFile>());
    }
    for (const workspace::diff::ChangedFile& each : files_of_patch_[number]) earliest.emplace(each.path, each);
  }
  Files files = rewound_;
  for (const auto& [encoded, each] : earliest) {
    // If one was lost, its patch will be found not to fit.
    for (auto& [path, version] : bases_.read({each}).value_or(Files())) {
      if (!rewound_.contains(path)) rewound_[path] = SMITH_TRY(updates().read(path));
      files[path] = std::move(version);
    }
  }
  return set_base(files, deadline);
}

void UserTree::adopt(const std::string& patch, const std::vector<workspace::diff::ChangedFile>& files) const {
  if (!bases_.files_of(patch)) ignore(bases_.keep_list(patch, files));
}

Result<Reversal> UserTree::plan_reversal(const std::string& start, const std::string& end,
                                         const std::set<std::string>& applied, const Deadline& deadline) {
  const workspace::diff::Changes changes = SMITH_TRY(access_.find_changes(deadline));
  const Files pending = SMITH_TRY(read_pending(changes, deadline));
  Merge merge{pending};
  Reversal reversal;
  if (start == end) return Reversal{pending};
  const workspace::Edit first = SMITH_TRY(bases_.edit_of(start, deadline));
  const workspace::Edit last = SMITH_TRY(bases_.edit_of(end, deadline));
  // The base does not move during a turn, so both patches were made against this.
  Files old_base = first.before;
  old_base.insert(last.before.begin(), last.before.end());
  for (const auto& [path, old] : old_base) {
    const Version& at_start = first.after.contains(path) ? first.after.at(path) : old;
    const Version& at_end = last.after.contains(path) ? last.after.at(path) : old;
    if (at_start == at_end) continue;
    const std::string name = workspace::diff::encode_path(path);
    const Version users = SMITH_TRY(updates().read(path));
    const Version& present = pending.contains(path) ? pending.at(path) : users;
    if (applied.contains(name)) {
      const workspace::Merged back = SMITH_TRY(workspace::merge_versions(at_end, at_start, present, deadline));
      merge.files[path] = back.is_clean ? back.version.value_or(present) : present;
      if (!back.is_clean) reversal.kept.push_back(name);
      if (back.is_clean && merge.files[path] != users) reversal.applied.push_back(name);
    } else {
      if (!old_base.contains(path + kConflictSuffix)) merge.files.erase(path + kConflictSuffix);
      SMITH_TRY(merge.add(path, old, at_start, users, deadline));
    }
    if (merge.files[path] != present) reversal.changed.push_back(name);
  }
  reversal.files = std::move(merge.files);
  return reversal;
}

Result<> UserTree::write_reversal(const Reversal& reversal, int64_t revision, const Deadline& deadline) {
  SMITH_TRY(set_base(std::exchange(rewound_, {}), deadline));
  SMITH_TRY(access_.workspace->catch_up(revision, deadline));
  const workspace::diff::Changes changes = SMITH_TRY(access_.find_changes(deadline));
  const Files present = SMITH_TRY(read_pending(changes, deadline));
  Files wanted = reversal.files;
  for (const auto& [path, version] : present) {
    if (!wanted.contains(path)) wanted[path] = SMITH_TRY(updates().read(path));
  }
  // A file that is right already keeps its time.
  std::erase_if(wanted, [&](const auto& file) {
    const auto& [path, version] = file;
    return present.contains(path) ? present.at(path) == version : updates().read(path) == version;
  });
  return access_.workspace->write_files(wanted, deadline);
}

}  // namespace smith::session
