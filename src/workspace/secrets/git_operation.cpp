#include "workspace/secrets/git_operation.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"
#include "workspace/diff/version.h"

namespace smith::workspace {
namespace {

/// Paths in a git folder, separated by spaces. One that ends with a slash stands for each file in that folder.
struct OperationKind {
  const char* name;
  std::string_view markers;  ///< It is under way if one of these exists.
  std::string_view naming_commits;
  std::string_view others;
};

// A rebase may be in the middle of a merge, and a bisect may be under way beside any of the others.
constexpr std::array kOperationKinds = std::to_array<OperationKind>({
    {"rebase", "rebase-merge/head-name",
     "REBASE_HEAD rebase-merge/onto rebase-merge/orig-head rebase-merge/git-rebase-todo rebase-merge/stopped-sha "
     "rebase-merge/amend rebase-merge/squash-onto refs/rewritten/",
     "MERGE_MSG rebase-merge/head-name rebase-merge/done rebase-merge/end rebase-merge/msgnum rebase-merge/message "
     "rebase-merge/author-script rebase-merge/interactive rebase-merge/rewritten-list rebase-merge/rewritten-pending "
     "rebase-merge/current-fixups rebase-merge/message-squash rebase-merge/message-fixup rebase-merge/strategy "
     "rebase-merge/strategy_opts rebase-merge/drop_redundant_commits rebase-merge/keep_redundant_commits"},
    {"rebase", "rebase-apply/rebasing", "REBASE_HEAD rebase-apply/onto rebase-apply/orig-head",
     "rebase-apply/rebasing rebase-apply/head-name rebase-apply/original-commit rebase-apply/rewritten"},
    {"am", "rebase-apply/next", "",
     "rebase-apply/applying rebase-apply/next rebase-apply/last rebase-apply/author-script rebase-apply/final-commit "
     "rebase-apply/abort-safety rebase-apply/apply-opt rebase-apply/threeway rebase-apply/quiet rebase-apply/sign "
     "rebase-apply/utf8 rebase-apply/keep rebase-apply/messageid rebase-apply/scissors rebase-apply/quoted-cr"},
    {"merge", "MERGE_HEAD SQUASH_MSG", "MERGE_HEAD", "MERGE_MSG MERGE_MODE SQUASH_MSG"},
    {"revert", "REVERT_HEAD", "REVERT_HEAD", "MERGE_MSG"},
    {"cherry-pick", "CHERRY_PICK_HEAD sequencer/todo", "CHERRY_PICK_HEAD sequencer/head sequencer/todo",
     "MERGE_MSG sequencer/abort-safety"},
    {"bisect", "BISECT_START", "BISECT_START BISECT_HEAD refs/bisect/",
     "BISECT_LOG BISECT_TERMS BISECT_NAMES BISECT_EXPECTED_REV BISECT_ANCESTORS_OK BISECT_FIRST_PARENT"},
});

std::vector<diff::Entry> entries_in(const fs::path& folder) {
  return diff::list_folder(folder).value_or(std::vector<diff::Entry>());
}

/// Those of `paths` that are regular files, with their bytes. An empty file is a flag.
std::map<std::string, std::string> read_state(const fs::path& git, std::string_view paths) {
  constexpr size_t kMaxStateBytes = 16 << 20;
  std::map<std::string, std::string> files;
  const auto add = [&](const std::string& path) {
    Result<diff::Version> file = diff::read_version(git, path, kMaxStateBytes);
    if (file && file->kind != diff::Kind::absent && file->kind != diff::Kind::link)
      files[path] = std::move(file->bytes);
  };
  for (const std::string_view word : split(paths, ' ')) {
    const std::string path(word);
    if (path.ends_with('/')) {
      for (const diff::Entry& entry : entries_in(git / path)) add(path + entry.name);
    } else if (!path.empty()) {
      add(path);
    }
  }
  return files;
}

/// A line is an id, or a command of a to-do list and then an id: "pick ID subject", "merge -C ID label".
std::string commit_ids_in(std::string_view text, size_t min_digits) {
  std::string ids;
  for (const std::string_view line : split_lines(text)) {
    const std::vector<std::string_view> words = split(line, ' ');
    const size_t at = words.size() == 1 ? 0 : words.size() > 2 && words[1].starts_with('-') ? 2 : 1;
    if (at >= words.size() || line.starts_with('#')) continue;
    if (words[at].size() >= min_digits && words[at].find_first_not_of("0123456789abcdef") == std::string_view::npos)
      ids.append(words[at]).push_back('\n');
  }
  return ids;
}

/// `git rebase --apply` keeps a mail for each commit, of which it reads only the first line: "From ID date".
void add_mail_heads(const fs::path& git, GitOperation& operation) {
  for (const diff::Entry& entry : entries_in(git / "rebase-apply")) {
    if (entry.name.find_first_not_of("0123456789") != std::string::npos) continue;
    const std::string mail = read_plain(git, "rebase-apply/" + entry.name);
    operation.files["rebase-apply/" + entry.name] = mail.substr(0, mail.find('\n') + 1);
  }
}

}  // namespace

GitOperation find_operation(const GitFolder& git) {
  // Short ids can be guessed, and so could bring in any commit of a repository that this one names as its lender.
  const size_t min_digits = git.alternates.empty() ? 4 : 40;
  GitOperation operation;
  for (const OperationKind& kind : kOperationKinds) {
    if (read_state(git.own, kind.markers).empty()) continue;
    if (operation.name.empty()) operation.name = kind.name;
    for (auto& [path, bytes] : read_state(git.own, kind.naming_commits)) {
      operation.commits += commit_ids_in(bytes, min_digits);
      operation.files[path] = std::move(bytes);
    }
    operation.files.merge(read_state(git.own, kind.others));
  }
  if (operation.files.contains("rebase-apply/rebasing")) add_mail_heads(git.own, operation);
  // The user's own ORIG_HEAD may be left from a reset, and name a commit that they have discarded.
  for (const char* start : {"rebase-merge/orig-head", "rebase-apply/orig-head"}) {
    if (operation.files.contains(start)) operation.files["ORIG_HEAD"] = operation.files.at(start);
  }
  if (const std::string head = head_commit(git); !head.empty() && operation.files.contains("MERGE_HEAD"))
    operation.files.emplace("ORIG_HEAD", head + "\n");
  return operation;
}

}  // namespace smith::workspace
