#include "journal/reserved_file.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace smith::journal {

ReservedFile::ReservedFile(const fs::path& folder)
    : file_(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600)) {}

void ReservedFile::reserve(size_t bytes) {
  if (file_ && bytes > reserved_ && ::fallocate(file_.get(), 0, 0, static_cast<off_t>(bytes)) == 0) reserved_ = bytes;
}

Result<> ReservedFile::write_as(const fs::path& path, std::string_view bytes, const fs::path& like) {
  if (!file_) return fail(Cause::system, "no room is held for {}", path.string());
  ::lseek(file_.get(), 0, SEEK_SET);
  SMITH_TRY(append_to(file_.get(), bytes).context(path.string()));
  if (::ftruncate(file_.get(), std::ssize(bytes)) != 0) return fail_errno("cannot write {}", path.string());
  if (struct stat model{}; ::stat(like.c_str(), &model) == 0) ::fchmod(file_.get(), model.st_mode & 0666);
  ::unlink(path.c_str());
  const std::string nameless = fmt::format("/proc/self/fd/{}", file_.get());
  if (::linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0)
    return fail_errno("cannot write {}", path.string());
  release();
  return {};
}

}  // namespace smith::journal
