#include "workspace/diff/undone.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <set>

#include "base/text.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/private_git.h"

namespace smith::workspace::diff {
namespace {

/// Takes one answer of `git cat-file --batch=%(objectsize)` off the front. Nothing for a missing object.
std::optional<std::string_view> take_object(std::string_view& answers) {
  const std::string_view header = answers.substr(0, answers.find('\n'));
  answers.remove_prefix(std::min(header.size() + 1, answers.size()));
  size_t size = 0;
  const char* end = header.data() + header.size();
  if (header.empty() || std::from_chars(header.data(), end, size).ptr != end) return std::nullopt;
  const std::string_view bytes = answers.substr(0, size);
  answers.remove_prefix(std::min(size + 1, answers.size()));
  return bytes;
}

/// Whether each line that the user added to `saved` has gone, and each that they removed is back. It goes by lines,
/// since the model may have gone on to edit the file that it reverted.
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

Result<> add_undone(const std::string& work_tree, const std::vector<const Change*>& changes, const fs::path& store,
                    std::vector<std::string>& undone) {
  const std::string note = read_file(head_note(store, work_tree), 8192).value_or("");
  const size_t divide = note.find('\n');
  if (divide == std::string::npos) return {};
  const std::string head = note.substr(0, divide);
  const PrivateGit git = SMITH_TRY(PrivateGit::make());
  SMITH_TRY(git.borrow_objects(note.substr(divide + 1)));
  if (const auto index = read_file(index_copy(store, work_tree), 256 << 20); index && !index->empty()) {
    SMITH_TRY(git.put("index", *index));
  }
  std::string question = head + "\n";
  for (const Change* change : changes) {
    const std::string path = change->path.substr(work_tree.empty() ? 0 : work_tree.size() + 1);
    question += fmt::format("{0}:{1}\n:0:{1}\n", head, path);
  }
  const std::string output = git.run({"cat-file", "--batch=%(objectsize)"}, question).value_or("");
  std::string_view answers = output;
  if (!take_object(answers)) return {};
  for (const Change* change : changes) {
    const std::optional<std::string_view> committed = take_object(answers);
    const std::optional<std::string_view> staged = take_object(answers);
    const bool loses_work = committed ? reverts_to(*committed, *change) : change->after.kind == Kind::absent;
    if (loses_work || (staged && reverts_to(*staged, *change))) undone.push_back(encode_path(change->path));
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
    // The work trees are in order, so the last that fits is the innermost.
    std::optional<std::string> owner;
    for (const std::string& encoded : request.work_trees) {
      if (const std::string top = decode_path(encoded); top.empty() || change.path.starts_with(top + "/")) owner = top;
    }
    if (owner) by_work_tree[*owner].push_back(&change);
  }
  std::vector<std::string> undone;
  for (const auto& [work_tree, own] : by_work_tree) SMITH_TRY(add_undone(work_tree, own, folders.store, undone));
  return undone;
}

}  // namespace smith::workspace::diff
