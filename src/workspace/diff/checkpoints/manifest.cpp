#include "workspace/diff/checkpoints/manifest.h"

#include <charconv>
#include <set>

#include "base/text.h"
#include "workspace/diff/version.h"

namespace smith::workspace::diff {
namespace {

constexpr size_t kMaxManifestBytes = 1 << 30;
/// A node is stored as its folder, name, mode, time and content, each followed by a NUL. The top has no name.
constexpr size_t kNodeFields = 5;

void append_node(std::string& text, const std::string& folder, const std::string& name, const Node& node) {
  text += fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}{0}", '\0', folder, name, node.mode, node.modified_ns, node.content);
}

}  // namespace

std::string stamp_text(uint64_t inode, int64_t changed_ns) { return fmt::format("{}-{}", inode, changed_ns); }

std::string copy_name(const struct stat& status) {
  return fmt::format("{}-{}", status.st_dev, stamp_text(status.st_ino, in_nanoseconds(status.st_ctim)));
}

Result<Node> node_of(const fs::path& path, const struct stat& status) {
  Node node{status.st_mode, in_nanoseconds(status.st_mtim)};
  std::error_code error;
  if (S_ISREG(status.st_mode)) node.content = copy_name(status);
  if (S_ISLNK(status.st_mode)) node.content = fs::read_symlink(path, error);
  if (error) return fail(Cause::system, "cannot read {}: {}", path.string(), error.message());
  return node;
}

Result<Manifest> Manifest::read(const fs::path& store, int64_t id) {
  const std::string text = SMITH_TRY(read_file(manifests_folder(store) / std::to_string(id), kMaxManifestBytes));
  const std::vector<std::string_view> fields = split(text, '\0');
  Manifest manifest;
  for (size_t at = 0; at + kNodeFields <= fields.size(); at += kNodeFields) {
    const std::string name(fields[at + 1]);
    Node& node = name.empty() ? manifest.top : manifest.folders[std::string(fields[at])][name];
    std::from_chars(fields[at + 2].begin(), fields[at + 2].end(), node.mode);
    std::from_chars(fields[at + 3].begin(), fields[at + 3].end(), node.modified_ns);
    node.content = fields[at + 4];
  }
  return manifest;
}

Result<> Manifest::write(const fs::path& store, int64_t id) const {
  std::string text;
  append_node(text, "", "", top);
  for (const auto& [folder, listing] : folders) {
    for (const auto& [name, node] : listing) append_node(text, folder, name, node);
  }
  return write_file(manifests_folder(store) / std::to_string(id), text);
}

Result<WrittenPaths> WrittenPaths::read(const CheckpointFolders& folders) {
  WrittenPaths written(folders);
  if (!folders.upper.empty()) return written;
  const std::string text = SMITH_TRY(read_file(folders.store / kCopiedStamps, kMaxManifestBytes));
  const std::vector<std::string_view> fields = split(text, '\0');
  for (size_t at = 0; at + 1 < fields.size(); at += 2)
    written.copied_.emplace_hint(written.copied_.end(), fields[at], fields[at + 1]);
  return written;
}

Result<std::map<std::string, std::optional<struct stat>>> WrittenPaths::list(const std::string& folder) const {
  // An overlay shows a lower layer's entry only at its own path, and only while no upper layer has that path.
  std::set<std::string> in_upper;
  for (const fs::path& upper : {folders_->upper, folders_->large_upper}) {
    if (upper.empty()) continue;
    for (Entry& entry : list_folder(upper / folder).value_or(std::vector<Entry>()))
      in_upper.insert(std::move(entry.name));
  }
  std::map<std::string, std::optional<struct stat>> listed;
  const std::string prefix = (folders_->view / folder).string() + "/";
  const std::vector<Entry> entries = SMITH_TRY(list_folder(prefix));
  for (const Entry& entry : entries) {
    struct stat status{};
    if (!folders_->upper.empty() && !in_upper.contains(entry.name)) {
      listed[entry.name] = std::nullopt;
    } else if (::lstat((prefix + entry.name).c_str(), &status) == 0) {
      const auto copied = entry.is_folder ? copied_.end() : copied_.find(below(folder, entry.name));
      const bool is_fresh =
          copied != copied_.end() && copied->second == stamp_text(status.st_ino, in_nanoseconds(status.st_ctim));
      listed[entry.name] = is_fresh ? std::nullopt : std::optional(status);
    } else if (errno != ENOENT) {
      return fail_errno("cannot read {}", below(folder, entry.name));
    }
  }
  return listed;
}

TemporaryRights::TemporaryRights(fs::path path, mode_t mode, mode_t rights) : mode_(mode & ALLPERMS) {
  if ((mode & rights) != rights && ::chmod(path.c_str(), mode_ | rights) == 0) path_ = std::move(path);
}

TemporaryRights::~TemporaryRights() {
  if (!path_.empty()) ::chmod(path_.c_str(), mode_);
}

}  // namespace smith::workspace::diff
