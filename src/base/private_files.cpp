#include "base/private_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"

namespace smith {
namespace {

/// Gives the group access to `made`, which has just been created at `path`, if that is in a shared folder.
void share_with_team(int made, const fs::path& path, bool is_folder) {
  struct stat parent{};
  if (::stat(path.has_parent_path() ? path.parent_path().c_str() : ".", &parent) != 0) return;
  // A folder that everyone may write, such as /tmp, does not belong to its group.
  const bool is_for_group = (parent.st_mode & (S_IWGRP | S_IWOTH)) == S_IWGRP;
  if ((parent.st_mode & S_ISGID) == 0 && !is_for_group) return;
  if (::fchown(made, static_cast<uid_t>(-1), parent.st_gid) != 0) return;
  ::fchmod(made, is_folder ? S_IRWXU | (parent.st_mode & (S_IRWXG | S_ISGID))
                           : S_IRUSR | S_IWUSR | (parent.st_mode & (S_IRGRP | S_IWGRP)));
}

Fd create_private_file(const fs::path& path, int flags) {
  Fd file(::open(path.c_str(), flags | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file) share_with_team(file.get(), path, false);
  return file;
}

Result<> write_private_draft(const fs::path& draft, std::string_view bytes) {
  Fd file = create_private_file(draft, O_WRONLY);
  if (!file) return fail_errno("cannot write");
  SMITH_TRY(append_to(file.get(), bytes));
  // A network file system reports a full disk only here.
  if (::close(file.release()) != 0) return fail_errno("cannot write");
  return {};
}

Result<> check_plain_tree(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::symlink_status(path, error);
  if (fs::is_symlink(status) || fs::is_other(status)) {
    return fail(Cause::input, "{} is {}, which smith did not make and will not use. Remove it, or put a copy there",
                path.string(), fs::is_symlink(status) ? "a link" : "a special file");
  }
  if (!fs::is_directory(status)) return {};
  for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error))
    SMITH_TRY(check_plain_tree(entry->path()));
  // The files of a folder that cannot be listed may still be opened by name.
  if (error == std::errc::permission_denied && ::access(path.c_str(), X_OK) == 0)
    return fail(Cause::input, "cannot list {}: {}", path.string(), error.message());
  return {};
}

}  // namespace

Result<> make_private_folders(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return {};
  if (path.has_parent_path() && !fs::exists(path.parent_path(), ignored))
    SMITH_TRY(make_private_folders(path.parent_path()));
  if (::mkdir(path.c_str(), S_IRWXU) == 0) {
    const Fd made(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (made) share_with_team(made.get(), path, true);
    return {};
  }
  const Result<> failure = fail_errno("cannot make the folder {}", path.string());
  // Another process may have made it meanwhile.
  return fs::is_directory(path, ignored) ? Result<>() : failure;
}

Result<Fd> open_private_file(const fs::path& path, int flags) {
  Fd file = create_private_file(path, flags);
  if (!file && errno == EEXIST) file = Fd(::open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) return fail_errno("cannot write {}", path.string());
  if (!S_ISREG(status.st_mode)) return fail(Cause::system, "cannot write {}: it is no regular file", path.string());
  return file;
}

Result<> write_private_file(const fs::path& path, std::string_view bytes) {
  const fs::path draft = path.parent_path() / (".smith-" + random_hex(8));
  Result<> written = write_private_draft(draft, bytes);
  if (written && ::rename(draft.c_str(), path.c_str()) != 0) written = fail_errno("cannot write");
  if (!written) ::unlink(draft.c_str());
  return std::move(written).context(path.string());
}

Result<> write_private_output(const fs::path& path, std::string_view bytes) {
  std::error_code missing;
  if (fs::is_other(path, missing)) return write_file(path, bytes);
  if (!fs::is_symlink(path, missing)) return write_private_file(path, bytes);
  const fs::path target = fs::canonical(path, missing);
  return write_private_file(missing ? path : target, bytes);
}

Result<> check_plain_files(const fs::path& folder, std::initializer_list<const char*> names) {
  for (const char* name : names) SMITH_TRY(check_plain_tree(folder / name));
  return {};
}

}  // namespace smith
