#include "workspace/diff/version.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <climits>
#include <memory>

#include "base/io.h"

namespace smith::workspace::diff {
namespace {

Fd walk_to_parent(const fs::path& root, const std::string& path, bool makes_folders) {
  Fd folder(::open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  for (const fs::path& name : fs::path(path).parent_path()) {
    if (!folder) break;
    if (makes_folders) ::mkdirat(folder.get(), name.c_str(), 0777);
    folder.reset(::openat(folder.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }
  return folder;
}

}  // namespace

Fd open_parent(const fs::path& root, const std::string& path) { return walk_to_parent(root, path, false); }

Result<Version> read_version(const fs::path& root, const std::string& path, size_t max_bytes) {
  const Fd folder = open_parent(root, path);
  const fs::path name = fs::path(path).filename();
  struct stat status{};
  if (!folder || ::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
    if (errno == ENOENT || errno == ENOTDIR) return Version{};
    return fail_errno("cannot read {}", path);
  }
  if (S_ISLNK(status.st_mode)) {
    std::string target(PATH_MAX, '\0');
    const ssize_t size = ::readlinkat(folder.get(), name.c_str(), target.data(), target.size());
    if (size < 0) return fail_errno("cannot read {}", path);
    return Version{Kind::link, target.substr(0, static_cast<size_t>(size))};
  }
  if (!S_ISREG(status.st_mode)) return Version{};
  if (static_cast<size_t>(status.st_size) > max_bytes) return fail(Cause::input, "{} is too large", path);
  const Fd file(::openat(folder.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file) return fail_errno("cannot read {}", path);
  std::string bytes = SMITH_TRY(read_all(file.get(), max_bytes, Deadline::after(Seconds(60))).context(path));
  return Version{(status.st_mode & S_IXUSR) != 0 ? Kind::executable : Kind::file, std::move(bytes)};
}

Result<> write_version(const fs::path& root, const std::string& path, const Version& version) {
  const Fd folder = walk_to_parent(root, path, version.kind != Kind::absent);
  const fs::path name = fs::path(path).filename();
  if (folder) ::unlinkat(folder.get(), name.c_str(), 0);
  if (version.kind == Kind::absent) return {};
  if (!folder) return fail_errno("cannot make the folder of {}", path);
  if (version.kind == Kind::link) {
    if (::symlinkat(version.bytes.c_str(), folder.get(), name.c_str()) != 0) return fail_errno("cannot link {}", path);
    return {};
  }
  const mode_t mode = version.kind == Kind::executable ? 0777 : 0666;
  const Fd file(::openat(folder.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) return fail_errno("cannot write {}", path);
  return append_to(file.get(), version.bytes);
}

void clear_way(const fs::path& root, const std::string& path) {
  Fd folder(::open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  for (const fs::path& name : fs::path(path).parent_path()) {
    // This fails for a folder.
    if (::unlinkat(folder.get(), name.c_str(), 0) == 0) return;
    folder.reset(::openat(folder.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!folder) return;
  }
  if (std::error_code error; fs::is_directory(fs::symlink_status(root / path, error))) remove_tree(root / path);
}

std::string hash_of(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

std::string fingerprint(const Version& version) {
  if (version.kind == Kind::absent) return {};
  return fmt::format("{}{}-{}", static_cast<char>(version.kind), version.bytes.size(), hash_of(version.bytes));
}

Result<std::vector<Entry>> list_folder(const fs::path& folder) {
  const auto close = [](DIR* stream) { ::closedir(stream); };
  const std::unique_ptr<DIR, decltype(close)> stream(::opendir(folder.c_str()), close);
  if (!stream) return fail_errno("cannot list {}", folder.string());
  std::vector<Entry> entries;
  while (const dirent* entry = ::readdir(stream.get())) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    struct stat status{};
    if (entry->d_type == DT_UNKNOWN) ::fstatat(::dirfd(stream.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW);
    entries.push_back({std::string(name), entry->d_type == DT_DIR || S_ISDIR(status.st_mode)});
  }
  return entries;
}

}  // namespace smith::workspace::diff
