// Keeping a checkpoint.

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "base/copy_data.h"
#include "workspace/diff/checkpoints/manifest.h"
#include "workspace/diff/request.h"
#include "workspace/diff/version.h"

namespace smith::workspace::diff {
namespace {

/// File times advance in ticks, so a file that changed this recently can change again and keep its time.
constexpr int64_t kClockTickNs = 20'000'000;

std::set<std::string> names_in_folder(const fs::path& folder) {
  std::set<std::string> names;
  for (Entry& entry : list_folder(folder).value_or(std::vector<Entry>())) names.insert(std::move(entry.name));
  return names;
}

/// Makes a manifest, and copies each written file that no earlier checkpoint has as it is now.
class Scanner {
 public:
  Scanner(const CheckpointFolders& folders, const WrittenPaths& written, int64_t id)
      : folders_(folders), written_(written), id_(id), copies_(names_in_folder(copies_folder(folders.store))) {}

  /// What `scan` would copy, found far more quickly. A folder that cannot be read counts as empty.
  [[nodiscard]] int64_t bytes_to_copy(const std::string& folder) const {
    const auto entries = written_.list(folder);
    if (!entries) return 0;
    int64_t bytes = 0;
    for (const auto& [name, status] : *entries) {
      if (status && S_ISDIR(status->st_mode)) bytes += bytes_to_copy(below(folder, name));
      if (status && S_ISREG(status->st_mode) && !copies_.contains(copy_name(*status))) bytes += status->st_blocks * 512;
    }
    return bytes;
  }

  Result<Node> scan(const std::string& path, const struct stat& status) {
    Node node = SMITH_TRY(node_of(folders_.view / path, status));
    if (S_ISREG(status.st_mode)) {
      if (in_nanoseconds(status.st_ctim) > start_ns_ - kClockTickNs) node.content += fmt::format("-for-{}", id_);
      if (!copies_.contains(node.content)) SMITH_TRY(copy_file(path, status, node.content));
    }
    if (!S_ISDIR(status.st_mode)) return node;
    const TemporaryRights rights(folders_.view / path, status.st_mode, S_IRUSR | S_IXUSR);
    const auto entries = SMITH_TRY(written_.list(path));
    for (const auto& [name, entry] : entries) {
      const std::string inner = below(path, name);
      Result<Node> found = entry ? scan(inner, *entry) : Node{};
      // A command in the background may have removed it meanwhile.
      if (struct stat gone{}; !found && ::lstat((folders_.view / inner).c_str(), &gone) != 0) continue;
      manifest.folders[path][name] = SMITH_TRY(std::move(found));
    }
    return node;
  }

  Manifest manifest;

 private:
  Result<> copy_file(const std::string& path, const struct stat& status, const std::string& name) {
    const TemporaryRights rights(folders_.view / path, status.st_mode, S_IRUSR);
    const Fd source(::open((folders_.view / path).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (!source) return fail_errno("cannot read {}", path);
    // A copy gets its name only once it is whole, since later checkpoints trust that name.
    const fs::path partial = folders_.store / "partial";
    const Fd copy(::open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (!copy) return fail_errno("cannot copy {}", path);
    SMITH_TRY(copy_data(source.get(), copy.get(), status, Deadline{}).context(path));
    if (::rename(partial.c_str(), (copies_folder(folders_.store) / name).c_str()) != 0)
      return fail_errno("cannot copy {}", path);
    copies_.insert(name);
    return {};
  }

  const CheckpointFolders& folders_;
  const WrittenPaths& written_;
  int64_t id_;
  std::set<std::string> copies_;
  int64_t start_ns_ = now_ns();
};

/// Removes every checkpoint but `ids`, and each copy that none of those needs.
Result<> remove_all_but(const fs::path& store, const std::vector<int64_t>& ids) {
  std::set<std::string> manifests = names_in_folder(manifests_folder(store));
  std::set<std::string> unused = names_in_folder(copies_folder(store));
  for (const int64_t id : ids) {
    if (manifests.erase(std::to_string(id)) == 0 || unused.empty()) continue;
    const Manifest manifest = SMITH_TRY(Manifest::read(store, id));
    for (const auto& [folder, listing] : manifest.folders) {
      for (const auto& [name, node] : listing) unused.erase(node.content);
    }
  }
  for (const std::string& name : manifests) ::unlink((manifests_folder(store) / name).c_str());
  for (const std::string& name : unused) ::unlink((copies_folder(store) / name).c_str());
  ::unlink((store / "partial").c_str());
  return {};
}

Result<> write_checkpoint(const CheckpointFolders& folders, int64_t id) {
  const WrittenPaths written = SMITH_TRY(WrittenPaths::read(folders));
  struct stat top{};
  if (::stat(folders.view.c_str(), &top) != 0) return fail_errno("cannot read the workspace");
  Scanner scanner(folders, written, id);
  if (scanner.bytes_to_copy("") > kMaxCheckpointBytes)
    return fail(Cause::system, "over {} GB of files have been written", kMaxCheckpointBytes >> 30);
  scanner.manifest.top = SMITH_TRY(scanner.scan("", top));
  return scanner.manifest.write(folders.store, id);
}

}  // namespace

Result<> keep_checkpoint(const CheckpointFolders& folders, const CheckpointRequest& request) {
  SMITH_TRY(make_folders(manifests_folder(folders.store)));
  SMITH_TRY(make_folders(copies_folder(folders.store)));
  const Result<> written = write_checkpoint(folders, request.id);
  // The newest goes first, since it most likely needs all the copies.
  std::vector<int64_t> ids = request.others;
  ids.push_back(request.id);
  std::ranges::sort(ids, std::greater{});
  SMITH_TRY(remove_all_but(folders.store, ids));
  return written;
}

}  // namespace smith::workspace::diff
