#include "workspace/diff/undone.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/text.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/start_state.h"

namespace smith::workspace::diff {
namespace {

/// Whether each line that the user added to `saved` has gone, and each line that they removed is back. Lines are
/// compared, not whole files, since the model may have edited the file again after reverting it.
bool reverts_to(std::string_view saved, const Change& change) {
  if (change.before.kind == Kind::absent) return change.after.bytes == saved;
  if (change.before.bytes == saved) return false;
  if (change.after.bytes == saved) return true;
  struct Counts {
    int saved = 0;
    int before = 0;
    int after = 0;
  };
  std::map<std::string_view, Counts> lines;
  for (const std::string_view line : split_lines(saved)) ++lines[line].saved;
  for (const std::string_view line : split_lines(change.before.bytes)) ++lines[line].before;
  for (const std::string_view line : split_lines(change.after.bytes)) ++lines[line].after;
  bool was_edited = false;
  for (const auto& [line, count] : lines) {
    if (count.before == count.saved || trim(line).empty()) continue;
    was_edited = true;
    const bool is_added = count.before > count.saved;
    if (change.after.kind != Kind::absent && (is_added ? count.after > count.saved : count.after < count.saved)) {
      return false;
    }
  }
  return was_edited;
}

/// Whether a file in conflict is as git left it: with markers, or else as one of the two sides.
bool is_unresolved(std::string_view bytes, std::optional<std::string_view> ours,
                   std::optional<std::string_view> theirs) {
  if (!ours && !theirs) return false;
  return bytes == ours || bytes == theirs || bytes.starts_with("<<<<<<<") || contains(bytes, "\n<<<<<<<");
}

Result<> add_undone(const std::string& work_tree, const std::vector<const Change*>& changes, const fs::path& store,
                    std::vector<std::string>& undone) {
  const std::optional<StartState> start = SMITH_TRY(StartState::read(store, work_tree));
  // A folder is not part of the enclosing work tree if that tracks none of its files.
  if (!start || (!start->prefix.empty() && !start->is_unborn && start->tracked().empty())) return {};
  // If there is no commit yet, the index is used instead.
  const std::string head = start->head.empty() ? ":0" : start->head;
  std::string question = start->head + "\n";
  for (const Change* change : changes)
    question += fmt::format("{0}:{1}\n:0:{1}\n:2:{1}\n:3:{1}\n", head, start->name_of(change->path));
  const std::string output = start->git.run({"cat-file", "--batch=%(objectsize)"}, question).value_or("");
  std::string_view answers = output;
  if (output.empty() || (!take_object(answers) && !start->head.empty())) return {};
  const std::set<std::string> applied = read_path_list(store / kAppliedPaths);
  for (const Change* change : changes) {
    const std::optional<std::string_view> committed = take_object(answers);
    const std::optional<std::string_view> staged = take_object(answers);
    const std::optional<std::string_view> ours = take_object(answers);
    const std::optional<std::string_view> theirs = take_object(answers);
    if (is_unresolved(change->before.bytes, ours, theirs)) continue;
    const auto loses_work = [&](const Change& each) {
      if (staged && reverts_to(*staged, each)) return true;
      if (committed && !start->is_unborn) return reverts_to(*committed, each);
      return each.before.kind != Kind::absent && each.after.kind == Kind::absent;
    };
    if (!loses_work(*change)) continue;
    if (applied.contains(change->path)) {
      const Result<Version> users = read_version(store / kBeforeApplied, change->path, kMaxFileBytes);
      if (users && !loses_work({change->path, *users, change->after})) continue;
    }
    undone.push_back(encode_path(change->path));
  }
  return {};
}

}  // namespace

Result<std::vector<std::string>> find_undone(const std::vector<Change>& changes, const Folders& folders,
                                             const Request& request) {
  std::set<std::string_view> created;
  for (const Change& change : changes) {
    if (change.before.kind == Kind::absent) created.insert(change.after.bytes);
  }
  std::map<std::string, std::vector<const Change*>> by_work_tree;
  for (const Change& change : changes) {
    const bool moved = change.after.kind == Kind::absent && created.contains(change.before.bytes);
    if (moved || contains(change.path, "\n")) continue;
    if (const auto owner = work_tree_of(change.path, request)) by_work_tree[*owner].push_back(&change);
  }
  std::vector<std::string> undone;
  for (const auto& [work_tree, own] : by_work_tree) SMITH_TRY(add_undone(work_tree, own, folders.store, undone));
  return undone;
}

}  // namespace smith::workspace::diff
