#include "workspace/diff/sparse.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/text.h"
#include "workspace/diff/candidates.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/start_state.h"

namespace smith::workspace::diff {
namespace {

/// A file that the index has and the work tree leaves out.
struct SkippedFile {
  std::string path;
  std::string blob;
  Kind kind;
};

std::vector<SkippedFile> skipped_among(const std::set<std::string>& paths, const StartState& start) {
  const std::string listed = start.git.run({"ls-files", "-t", "--stage", "-z"}).value_or("");
  std::vector<SkippedFile> skipped;
  // An entry is "TAG MODE BLOB STAGE", a tab and a name.
  for (const std::string_view entry : split(listed, '\0')) {
    if (!entry.starts_with("S ")) continue;
    const size_t tab = entry.find('\t');
    const std::string_view name = entry.substr(tab + 1);
    if (!name.starts_with(start.prefix)) continue;
    const std::string path = below(start.work_tree, std::string(name.substr(start.prefix.size())));
    if (!paths.contains(path)) continue;
    const std::vector<std::string_view> words = split(entry.substr(0, tab), ' ');
    const Kind kind = words.at(1) == "120000" ? Kind::link : words.at(1) == "100755" ? Kind::executable : Kind::file;
    skipped.push_back({path, std::string(words.at(2)), kind});
  }
  return skipped;
}

void add_as_stored(std::span<const SkippedFile> files, const StartState& start, const fs::path& view,
                   std::set<std::string>& as_stored) {
  std::string question;
  for (const SkippedFile& file : files) question += file.blob + "\n";
  const std::string output = start.git.run({"cat-file", "--batch=%(objectsize)"}, question).value_or("");
  std::string_view answers = output;
  for (const SkippedFile& file : files) {
    const std::optional<std::string_view> stored = take_object(answers);
    const Result<Version> now = read_version(view, file.path, kMaxFileBytes);
    if (!stored || !now || now->kind != file.kind) continue;
    if (now->bytes == *stored || replace_all(now->bytes, "\r\n", "\n") == *stored) as_stored.insert(file.path);
  }
}

}  // namespace

Result<> drop_checked_out(std::vector<std::string>& paths, const Folders& folders, const Request& request) {
  // Git's answers are read into memory, so it is asked for few files at a time.
  constexpr size_t kFilesAtOnce = 200;
  std::set<std::string> as_stored;
  for (const std::string& work_tree : request.sparse_work_trees) {
    std::set<std::string> created;
    for (const std::string& path : paths) {
      if (changed_ns(folders.base_of(path) / path) == 0) created.insert(path);
    }
    if (created.empty()) break;
    const std::optional<StartState> start = SMITH_TRY(StartState::read(folders.store, decode_path(work_tree)));
    if (!start) continue;
    const std::vector<SkippedFile> skipped = skipped_among(created, *start);
    for (size_t at = 0; at < skipped.size(); at += kFilesAtOnce) {
      add_as_stored(std::span(skipped).subspan(at, std::min(kFilesAtOnce, skipped.size() - at)), *start, folders.view,
                    as_stored);
    }
  }
  std::erase_if(paths, [&](const std::string& path) { return as_stored.contains(path); });
  return {};
}

}  // namespace smith::workspace::diff
