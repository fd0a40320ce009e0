#include "workspace/secrets/hidden_blobs.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "workspace/diff/version.h"

namespace smith::workspace {
namespace {

using ByName = Secrets::ByName;

constexpr std::string_view kSubmoduleMode = "160000";
constexpr std::string_view kAbsentMode = "000000";

/// An empty file keeps no secret, and many files share its blob.
bool is_empty_blob(std::string_view id) {
  return id == "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391" ||
         id == "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813";
}

}  // namespace

HiddenBlobs::HiddenBlobs(const Secrets& secrets, fs::path root, std::string work_tree,
                         const std::vector<std::string>& absent)
    : secrets_(secrets), root_(std::move(root)), work_tree_(std::move(work_tree)) {
  const std::string prefix = diff::below(work_tree_, "");
  for (const std::string& path : absent) {
    std::error_code error;
    const bool is_folder = fs::is_directory(fs::symlink_status(root_ / path, error));
    if (path.starts_with(prefix) && secrets_.by_name(root_, path, is_folder) != ByName::hidden) {
      absent_.insert(path.substr(prefix.size()));
    }
  }
}

std::string HiddenBlobs::rules() const {
  std::string text = secrets_.rules() + work_tree_;
  for (const std::string& path : absent_) text += '\0' + path;
  return text;
}

bool HiddenBlobs::is_hidden_folder(const std::string& path) {
  if (const auto known = folders_.find(path); known != folders_.end()) return known->second;
  bool is_hidden = false;
  for (size_t end = 0; !is_hidden && end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string folder = path.substr(0, end);
    is_hidden =
        absent_.contains(folder) || secrets_.by_name(root_, diff::below(work_tree_, folder), true) == ByName::hidden;
  }
  return folders_[path] = is_hidden;
}

ByName HiddenBlobs::judge(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (absent_.contains(path) || (slash != std::string::npos && is_hidden_folder(path.substr(0, slash))))
    return ByName::hidden;
  return secrets_.by_name(root_, diff::below(work_tree_, path), false);
}

void HiddenBlobs::add_version(const std::string& path, const std::string& blob, ByName verdict) {
  if (is_empty_blob(blob)) return;
  if (verdict == ByName::hidden) {
    hidden_.insert(blob);
    hidden_paths_.insert(path);
  }
  if (verdict == ByName::depends_on_content) undecided_[blob].insert(path);
}

void HiddenBlobs::add_change(std::string_view header, const std::string& path) {
  // The header has one colon for each parent, then the modes and the ids in the parents and the commit, then a status.
  const size_t parents = std::min(header.find_first_not_of(':'), header.size());
  const std::vector<std::string_view> words = split(header.substr(parents), ' ');
  if (words.size() != 2 * parents + 3 || words[parents] == kSubmoduleMode) return;
  if (words[parents] == kAbsentMode) {
    deleted_.emplace(words[parents + 1], path);
    return;
  }
  const std::string blob(words[2 * parents + 1]);
  add_version(path, blob, former_names_.contains(path) ? ByName::hidden : judge(path));
  if (words[0] == kAbsentMode && hidden_.contains(blob)) added_hidden_.push_back(blob);
}

void HiddenBlobs::end_commit() {
  for (const std::string& blob : added_hidden_) {
    for (auto [old, end] = deleted_.equal_range(blob); old != end; ++old) {
      if (!secrets_.is_told_to_reveal(diff::below(work_tree_, old->second))) former_names_.insert(old->second);
    }
  }
  added_hidden_.clear();
  deleted_.clear();
}

void HiddenBlobs::read_changes(std::string_view bytes) {
  unread_ += bytes;
  size_t start = 0;
  for (size_t end = 0; (end = unread_.find('\0', start)) != std::string::npos; start = end + 1) {
    std::string field = unread_.substr(start, end - start);
    if (!header_.empty()) {
      add_change(std::exchange(header_, {}), field);
    } else if (field.starts_with(':')) {
      header_ = std::move(field);
    } else {
      end_commit();
    }
  }
  unread_.erase(0, start);
}

void HiddenBlobs::read_index(std::string_view listing) {
  // `former_names_` do not count, since a file that has such a name today is another file.
  for (const std::string_view entry : split(listing, '\0')) {
    const size_t tab = entry.find('\t');
    const std::vector<std::string_view> words = split(entry.substr(0, tab), ' ');
    if (tab == std::string_view::npos || words.size() != 3 || words[0] == kSubmoduleMode) continue;
    Staged& file =
        staged_.emplace_back(Staged{std::string(entry.substr(tab + 1)), std::string(words[1]), words[2] == "0"});
    const ByName verdict = judge(file.path);
    file.is_hidden = verdict == ByName::hidden;
    add_version(file.path, file.blob, verdict);
  }
}

std::string HiddenBlobs::undecided() const {
  std::string lines;
  for (const auto& [blob, paths] : undecided_) lines += blob + "\n";
  return lines;
}

void HiddenBlobs::read_contents(std::string_view bytes) {
  unread_ += bytes;
  while (true) {
    const size_t skipped = std::min(bytes_to_skip_, unread_.size());
    unread_.erase(0, skipped);
    bytes_to_skip_ -= skipped;
    const size_t end = unread_.find('\n');
    if (end == std::string::npos) return;
    // The line is "ID TYPE SIZE", and the contents and a newline follow it. Or it is "ID missing".
    const std::vector<std::string_view> words = split(std::string_view(unread_).substr(0, end), ' ');
    bytes_to_skip_ = end + 1;
    if (words.size() != 3) continue;
    size_t size = 0;
    std::from_chars(words[2].begin(), words[2].end(), size);
    const size_t judged = size > kMaxJudgedBytes ? 0 : size;
    if (unread_.size() < end + 1 + judged) {
      bytes_to_skip_ = 0;
      return;
    }
    const std::string_view text = std::string_view(unread_).substr(end + 1, judged);
    std::erase_if(undecided_[std::string(words[0])],
                  [&](const std::string& path) { return !Secrets::by_content(diff::below(work_tree_, path), text); });
    bytes_to_skip_ += size + 1;
  }
}

std::set<std::string> HiddenBlobs::hidden() const {
  std::set<std::string> blobs = hidden_;
  for (const auto& [blob, paths] : undecided_) {
    if (!paths.empty()) blobs.insert(blob);
  }
  return blobs;
}

std::set<std::string> HiddenBlobs::paths() const {
  std::set<std::string> all = hidden_paths_;
  for (const auto& [blob, paths] : undecided_) all.insert(paths.begin(), paths.end());
  return all;
}

bool HiddenBlobs::hides_staged_file() const { return std::ranges::any_of(staged_, &Staged::is_hidden); }

HiddenBlobs::Index HiddenBlobs::index() const {
  Index index;
  for (const Staged& file : staged_) {
    const auto paths = undecided_.find(file.blob);
    if (!file.is_hidden) index.shown_paths.insert(file.path);
    if (file.is_hidden && file.is_merged) index.hidden_paths += file.path + '\0';
    const bool holds_secret = paths != undecided_.end() && paths->second.contains(file.path);
    if (is_empty_blob(file.blob) || (!file.is_hidden && !holds_secret)) index.shown.emplace(file.blob, file.path);
  }
  return index;
}

}  // namespace smith::workspace
