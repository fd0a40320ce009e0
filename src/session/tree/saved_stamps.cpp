// The note's first line says where HEAD is. Each other line is "SIZE,MODIFIED,CHANGED,FINGERPRINT PATH", in which the
// third and fourth fields may be missing.

#include "session/tree/saved_stamps.h"

#include <charconv>
#include <utility>

#include "base/private_files.h"
#include "base/text.h"
#include "workspace/diff/changes.h"
#include "workspace/secrets/git_folder.h"

namespace smith::session {
namespace {

constexpr const char* kStampsName = "stamps";

/// Empty if the base does not have the file that was stamped, as when that is unreadable or too large.
std::string fingerprint_in(const workspace::Updates& tree, const std::string& path, const workspace::FileStamp& stamp) {
  const Result<workspace::diff::Version> version = tree.read(path);
  return version && std::ssize(version->bytes) == stamp.size ? workspace::diff::fingerprint(*version) : "";
}

}  // namespace

bool SavedStamps::File::has_size_and_time_of(const workspace::FileStamp& stamp) const {
  return size == stamp.size && modified_ns == stamp.modified_ns;
}

bool SavedStamps::File::is_untouched(const workspace::FileStamp& stamp) const {
  return has_size_and_time_of(stamp) && changed_ns != 0 && changed_ns == stamp.changed_ns;
}

SavedStamps::SavedStamps(fs::path folder) : folder_(std::move(folder)) {
  const std::string text = workspace::read_plain(folder_, kStampsName);
  for (const std::string_view line : split_lines(text)) {
    if (!head_) {
      head_ = line;
      continue;
    }
    const size_t space = line.find(' ');
    const std::string path = workspace::diff::decode_path(line.substr(space + 1));
    if (!workspace::diff::is_patchable(path)) continue;
    std::vector<std::string_view> fields = split(line.substr(0, space), ',');
    fields.resize(4);
    File& file = files_[path];
    std::from_chars(fields[0].begin(), fields[0].end(), file.size);
    std::from_chars(fields[1].begin(), fields[1].end(), file.modified_ns);
    std::from_chars(fields[2].begin(), fields[2].end(), file.changed_ns);
    file.fingerprint = fields[3];
  }
}

std::set<std::string> SavedStamps::changed_in(const workspace::Updates& tree) const {
  std::set<std::string> paths;
  for (const auto& [path, stamp] : tree.stamps()) {
    const auto found = files_.find(path);
    const auto is_same = [&](const File& file) {
      if (file.fingerprint.empty()) return file.has_size_and_time_of(stamp);
      return file.is_untouched(stamp) || file.fingerprint == fingerprint_in(tree, path, stamp);
    };
    if (found == files_.end() || !is_same(found->second)) paths.insert(path);
  }
  for (const auto& [path, file] : files_) {
    if (!tree.stamps().contains(path)) paths.insert(path);
  }
  return paths;
}

Result<> SavedStamps::save(const workspace::Updates& tree, const Deadline& patience) {
  std::map<std::string, File> files;
  std::string lines = tree.head() + "\n";
  bool is_complete = true;
  for (const auto& [path, stamp] : tree.stamps()) {
    if (stamp.inode == 0) continue;
    File file{stamp.size, stamp.modified_ns, stamp.changed_ns};
    if (const auto old = files_.find(path); old != files_.end() && old->second.is_untouched(stamp))
      file.fingerprint = old->second.fingerprint;
    if (file.fingerprint.empty()) {
      is_complete = is_complete && patience.check().has_value();
      if (is_complete) file.fingerprint = fingerprint_in(tree, path, stamp);
    }
    lines += fmt::format("{},{},{},{} {}\n", file.size, file.modified_ns, file.changed_ns, file.fingerprint,
                         workspace::diff::encode_path(path));
    files.emplace_hint(files.end(), path, std::move(file));
  }
  SMITH_TRY(make_private_folders(folder_));
  SMITH_TRY(write_private_file(folder_ / kStampsName, lines));
  head_ = tree.head();
  files_ = std::move(files);
  lacks_fingerprints_ = !is_complete;
  return {};
}

}  // namespace smith::session
